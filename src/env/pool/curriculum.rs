//! Levels and apples that take the place of the settings' in all later episodes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::env::{Apples, ApplesSetting, Episode, Error, Levels, PoolSpec};
use crate::game::{Cell, Layout};

/// What an env's later episodes start with. `None` means as in the settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Curriculum {
    pub levels: Option<Levels>,
    pub apples: Option<Apples>,
}

/// A change to the curriculum of some envs. What is `None` stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct CurriculumChange {
    /// A start and a count.
    pub levels: Option<(i64, i64)>,
    pub apples: Option<ApplesSetting>,
    /// `None` means all.
    pub indices: Option<Vec<i64>>,
}

/// A [`CurriculumChange`] whose values fit its pool.
pub(crate) struct CheckedChange {
    new: Curriculum,
    indices: Vec<usize>,
}

impl CurriculumChange {
    pub(crate) fn check(&self, spec: &PoolSpec) -> Result<CheckedChange, Error> {
        if self.levels.is_none() && self.apples.is_none() {
            return Err(Error::Invalid("a curriculum needs levels, apples or both".into()));
        }
        let apples = self.apples.as_ref().map(|apples| Apples::new(spec.config.size, apples));
        let new = Curriculum {
            levels: self.levels.map(Levels::new).transpose()?,
            apples: apples.transpose()?,
        };
        let mut indices = spec.check_indices(self.indices.as_deref())?;
        indices.sort_unstable();
        indices.dedup();
        Ok(CheckedChange { new, indices })
    }
}

impl CheckedChange {
    /// Each env that gets other apples, and how many.
    pub fn apples(&self) -> impl Iterator<Item = (usize, u32)> + Clone {
        let count = self.new.apples.as_ref().map(Apples::count);
        self.indices.iter().filter_map(move |&index| Some((index, count?)))
    }

    /// Neighbours that had the same curriculum share the new one.
    pub fn apply(&self, envs: &mut [impl AsMut<Episode>]) {
        let mut last: Option<(Option<Arc<Curriculum>>, Arc<Curriculum>)> = None;
        for &index in &self.indices {
            let own = &mut envs[index].as_mut().curriculum;
            last.take_if(|(before, _)| before != own);
            let (_, after) = last.get_or_insert_with(|| {
                let old = own.as_deref().cloned().unwrap_or_default();
                let (levels, apples) =
                    (self.new.levels.or(old.levels), self.new.apples.clone().or(old.apples));
                (own.clone(), Curriculum { levels, apples }.into())
            });
            *own = Some(after.clone());
        }
    }
}

/// A curriculum as a snapshot holds it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct SavedCurriculum<'a> {
    levels: Option<(i64, i64)>,
    #[serde(borrow)]
    apples: Option<SavedApples<'a>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum SavedApples<'a> {
    Count(u32),
    /// A row and a column each, as little-endian `u16`.
    Cells(&'a [u8]),
}

impl Curriculum {
    /// What it takes in memory and in a snapshot, beside the cells of fixed apples.
    pub(crate) const BYTES: usize = 2 * size_of::<usize>() + size_of::<Self>();

    pub(crate) fn cells(&self) -> &[Cell] {
        if let Some(Apples::Fixed(layout)) = &self.apples { layout.apples() } else { &[] }
    }

    pub(crate) fn save(&self) -> SavedCurriculum<'_> {
        SavedCurriculum {
            levels: self.levels.map(|levels| (levels.start as i64, levels.count as i64)),
            apples: self.apples.as_ref().map(|apples| match apples {
                Apples::Count(count) => SavedApples::Count(*count),
                Apples::Fixed(layout) => SavedApples::Cells(bytemuck::cast_slice(layout.apples())),
            }),
        }
    }
}

impl SavedCurriculum<'_> {
    pub fn apple_count(&self) -> u32 {
        match self.apples {
            None => 0,
            Some(SavedApples::Count(count)) => count,
            Some(SavedApples::Cells(bytes)) => (bytes.len() / size_of::<Cell>()) as u32,
        }
    }

    /// `None` if it does not fit a board of this size.
    pub fn load(&self, size: u16) -> Option<Curriculum> {
        let apples = match self.apples {
            None => None,
            Some(SavedApples::Count(count)) => {
                Some(Apples::new(size, &ApplesSetting::Count(count.into())).ok()?)
            }
            Some(SavedApples::Cells(bytes)) => {
                let (cells, []) = bytes.as_chunks::<{ size_of::<Cell>() }>() else { return None };
                (self.apple_count() <= Layout::apples_max(size)).then_some(())?;
                let cells = cells.iter().map(|&bytes| bytemuck::cast::<_, Cell>(bytes));
                let cells = cells.map(|cell| (cell.row.into(), cell.column.into()));
                Some(Apples::Fixed(Layout::new(size.into(), cells).ok()?))
            }
        };
        Some(Curriculum { levels: self.levels.map(Levels::new).transpose().ok()?, apples })
    }
}
