//! Moves as people write them.

use dummy_snake::script::{self, Lines, Notation, TURNS_MAX};

#[track_caller]
fn read(text: &str, notation: Notation) -> Result<String, String> {
    let mut scripts = script::parse_scripts(text.as_bytes(), notation, None);
    let script = scripts.next().unwrap().map_err(|error| error.to_string())?;
    Ok(script.text(notation))
}

#[test]
fn everyday_spellings_are_the_same_moves() {
    let absolute = [
        "RRRDDL",
        "r r r d d l",
        "right, right, right, down, down, left",
        "Right Right Right Down Down Left.",
        "RIGHT -> RIGHT -> RIGHT -> DOWN -> DOWN -> LEFT",
        "R → R → R → D→D→L",
        "right3 > down2 > left",
        "R-R-R-D-D-L",
        "R; R; R; D; D; L",
        "→→→↓↓←",
        "→ → → ↓ ↓ ←",
        "➡️➡️➡️⬇️⬇️⬅️",
        ">>>vv<",
        r#"["R", "R", "R", "D", "D", "L"]"#,
        "[\n  \"right\",\n  \"right\",\n  \"R\",\n  \"D x2\",\n  \"left\"\n]",
        "['R', 'R', 'R', 'D', 'D', 'L']",
        "[R, R, R, D, D, L].",
        "R3 D2 L",
        "R3D2L1",
        "right3, down2, left",
        "right 3, down 2, left 1",
        "R x3 Dx2 L",
        "R×3 D*2 L",
        "→3 ↓2 ←",
        "```\nRRRDDL\n```",
        "```text\r\nR3 D2 L\r\n```\r\n",
        "```json\n[\"R3\", \"D2\", \"L\"]\n```",
        "```RRRDDL```",
        "`RRRDDL`.",
        "**RRRDDL.**",
        "\"RRRDDL\"",
        "- right\n- right\n- right\n- down\n- down\n- left\n",
        "6\nR3 down2 L",
    ];
    for text in absolute {
        assert_eq!(read(text, Notation::Absolute).as_deref(), Ok("RRRDDL"), "{text}");
    }
    for text in
        ["straight, forward, right, left, left", "S2 R L2.", "↑↑→←←", "[\"S2\", \"R\", \"L2\"]"]
    {
        assert_eq!(read(text, Notation::Relative).as_deref(), Ok("SSRLL"), "{text}");
    }
    for text in [
        "3 right, 5 left.",
        "[[3, \"D\"], [5, \"L\"]]",
        "```\n3 D\n5 L\n```",
        "[(3, 'R'), (5, 'L')]",
    ] {
        assert_eq!(read(text, Notation::Turns).as_deref(), Ok("3 D 5 L"), "{text}");
    }
}

#[test]
fn prose_and_what_is_ambiguous_are_refused_with_the_whole_word() {
    let refused = [
        ("right, then down", "column 8: found `then`, expected moves: U, R, D or L"),
        ("Definitely RRD", "found `Definitely`"),
        ("rightward", "found `rightward`"),
        ("RR. DD", "found `RR.`"),
        ("straight", "found `straight`"),
        ("R ↓ L", "found `↓`, expected only arrows, or no arrows"),
        ("R → → L", "column 5: found `→`, expected only arrows, or no arrows"),
        ("R → D →", "expected moves"),
        ("→ D", "found `D`, expected only arrows, or no arrows"),
        ("3R 2D", "found `3R`"),
        ("3 R 2 D", "found `2`"),
        ("R 2D", "found `2D`"),
        ("R, 2 D", "found `2`"),
        ("R 2 D", "found `2`, expected a count after every move"),
        ("R0", "a count of at least 1"),
        ("R2 3", "found `3`"),
        ("1. right\n2. down", "found `1.`"),
        ("[0]", "found `0`"),
        ("[\"R\"]\n[\"D\"]", "found `[\"R\"]`"),
        ("```\nRR\nDD\n```", "--lines each"),
        (r#"["RR", "RDL", "D"]"#, "found `RR`, expected one move an item"),
        ("['R', 'right down']", "found `right down`, expected one move an item"),
        (r#"[["R", "R"], ["D"]]"#, "expected one move an item"),
        ("#N/A", "found `#N/A`"),
        ("-", "found `-`"),
        (".", "expected a script"),
    ];
    for (text, message) in refused {
        let error = read(text, Notation::Absolute).expect_err(text);
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn counts_fall_under_the_limit_before_they_are_expanded() {
    let moves = |text: &str| {
        let script = script::parse_script(text.as_bytes(), Notation::Relative);
        script.map(|script| script.written_moves()).map_err(|error| error.expected)
    };
    assert_eq!(moves(&format!("S{TURNS_MAX}")), Ok(Some(TURNS_MAX as u32)));
    for text in
        [format!("L S{TURNS_MAX}"), format!("L{}", TURNS_MAX + 1), format!("L{}", "9".repeat(40))]
    {
        assert_eq!(moves(&text), Err(format!("at most {TURNS_MAX} moves")));
    }
}

#[test]
fn a_fence_around_a_script_on_each_line_is_no_script() {
    let scripts =
        script::parse_scripts(b"```text\nR2\ndown.\n```\n", Notation::Absolute, Some(Lines::Each));
    let texts = Vec::from_iter(scripts.map(|script| script.unwrap().text(Notation::Absolute)));
    assert_eq!(texts, ["RR", "D"]);
}

#[test]
fn a_list_of_scripts_is_one_script_only_if_the_user_says_so() {
    let read = |lines| script::parse_scripts(br#"["RR", "DD"]"#, Notation::Absolute, lines).next();
    assert!(read(Some(Lines::Each)).unwrap().is_err());
    assert_eq!(read(Some(Lines::Join)).unwrap().unwrap().text(Notation::Absolute), "RRDD");
    let turns = script::parse_scripts(br#"["1 D 2 L", "3 D"]"#, Notation::Turns, None).next();
    assert!(turns.unwrap().is_err());
}
