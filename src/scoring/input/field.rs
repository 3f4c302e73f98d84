//! The names of a row's fields.

use strum::{IntoStaticStr, VariantArray};

use crate::script::excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Field {
    Id,
    Game,
    Board,
    Size,
    Apples,
    Level,
    Respawn,
    Settings,
    Script,
    Turns,
    Moves,
}

/// Names that are no typing slips, but most likely mean one of ours.
const SYNONYMS: [(&str, Field); 10] = [
    ("n", Field::Size),
    ("width", Field::Size),
    ("height", Field::Size),
    ("k", Field::Apples),
    ("boardsize", Field::Size),
    ("gridsize", Field::Size),
    ("numapples", Field::Apples),
    ("napples", Field::Apples),
    ("applecount", Field::Apples),
    ("notation", Field::Moves),
];

impl Field {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Letter case and the spaces around a name do not matter.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim();
        Self::VARIANTS.iter().copied().find(|field| field.name().eq_ignore_ascii_case(name))
    }
}

/// Refuses the name of an extra field that looks like one of ours, which could change the score.
pub fn check_extra(name: &str) -> Result<(), String> {
    let plain = name.trim().to_lowercase();
    let is_slip = |field: &Field| {
        // `name` is a word of its own, and no slip for `game`.
        let has_other_initial = plain.get(1..) == Some(&field.name()[1..]);
        *field != Field::Id
            && plain.len().abs_diff(field.name().len()) <= 2
            && !has_other_initial
            && strsim::osa_distance(&plain, field.name()) == 1
    };
    let joined = plain.replace(['_', '-', ' '], "");
    let synonym = SYNONYMS.iter().find(|(other, _)| *other == joined).map(|&(_, field)| field);
    match Field::VARIANTS.iter().copied().find(is_slip).or(synonym) {
        None => Ok(()),
        Some(meant) => Err(format!(
            "`{}` looks like the field `{}`; correct it, or rename it if it is something else",
            excerpt(name.as_bytes()),
            meant.name()
        )),
    }
}
