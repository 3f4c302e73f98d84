//! Tables and JSON as the input of `dummy-snake score`, in-process and on a server.

use serde_json::{Value, json};

use crate::support::scoring::Desk;

const CLEAN: &str = "id,level,size,apples,script,model\na,7,5,3,RRDDL,small\nb,8,6,,\"R, D\",\"big, \"\"new\"\"\"\n";

/// The results without their place in the file.
fn results(name: &str, content: impl AsRef<[u8]>, flags: &str) -> Vec<Value> {
    let mut objects =
        Desk::new().save(name, content).objects(&format!("{name} --moves absolute{flags}"));
    for object in &mut objects {
        object.as_object_mut().unwrap().retain(|name, _| name != "file" && name != "line");
    }
    objects
}

fn errors(name: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    let error = |object: Value| object["error"].as_str().unwrap_or_default().to_owned();
    results(name, content, "").into_iter().map(error).collect()
}

#[track_caller]
fn assert_errors(name: &str, content: impl AsRef<[u8]>, expected: &[&str]) {
    let found = errors(name, content);
    let fits = |(found, part): (&String, &&str)| {
        found.contains(part) && found.is_empty() == part.is_empty()
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(fits), "{found:#?}");
}

#[test]
fn a_table_gives_the_same_results_however_it_was_saved() {
    let clean = results("clean.csv", CLEAN, "");
    assert_eq!((&clean[0]["id"], &clean[0]["seconds"]), (&json!("a"), &json!(7)));
    assert_eq!(clean[1]["extra"], json!({"model": "big, \"new\""}));

    let semicolons = "ID; Level; SIZE; Apples; Script; model\na;7,0;5;3;RRDDL;small\nb;8;6;;R, D;\"big, \"\"new\"\"\"";
    let tabs = "id\tlevel\tsize\tapples\tscript\tmodel\t\t\na\t7.0\t5\t3\tRRDDL\tsmall\nb\t8\t6\t\tR, D\tbig, \"new\"\n";
    let array = json!([
        {"id": "a", "level": "7", "size": 5.0, "apples": 3, "script": ["R2", "down", "D", "L"], "model": "small"},
        {"id": "b", "Level": 8, "size": 6, "apples": null, "script": "R, D", "model": "big, \"new\"", "note": null},
    ]);
    let utf16 = format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    let variants: [(&str, Vec<u8>); 12] = [
        ("semicolons.csv", semicolons.into()),
        ("tabs.tsv", tabs.into()),
        ("unicode.txt", utf16),
        ("windows.csv", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into()),
        ("mac.csv", CLEAN.replace('\n', "\r").into()),
        ("titled.csv", format!("sep=,\nGame\n\"Answers, 2027\",,,\n,,,\n\n{CLEAN}").into()),
        ("gaps.csv", format!("{header}\n,,,,,\n\n{rows}\"\",\"\"\n \n").into()),
        (
            "joined.csv",
            format!("{header}\n{}", rows.replacen('\n', &format!("\n{header}\n"), 1)).into(),
        ),
        ("wrapped.csv", CLEAN.replace("R, D", "R\nD").into()),
        ("array.json", array.to_string().into()),
        ("pretty.json", format!("{array:#}").into()),
        ("objects.json", format!("{:#}\n{:#}", array[0], array[1]).into()),
    ];
    for (name, content) in variants {
        assert_eq!(results(name, content, ""), clean, "{name}");
    }
}

#[test]
fn rows_longer_and_more_than_a_read_are_whole() {
    let note = "x,\"\"\r\n".repeat(30_000);
    let table =
        format!("level,script,note\r\n{}1,R,\"{note}\"\r\n2,?\r\n", "1,\"R\"\r\n".repeat(30_000));
    let found = Desk::new().save("t.csv", table).objects("t.csv --moves absolute");
    assert_eq!(found.len(), 30_002);
    assert_eq!(found[30_000]["extra"]["note"], note.replace("\"\"", "\""));
    assert_eq!(found[30_001]["line"], 60_003);
}

#[test]
fn a_bad_row_costs_no_other_its_result() {
    let table = "level,script,note\n1,\"RRD,x\n2,\"R\",y\n3,R,D,D\nthree,R\n\"1,000\",R\n4,go\n,R\n5,\"R\n6,R\n";
    let expected = [
        "line 2: in `script`, a quote is not closed",
        "",
        "line 4: the row has more cells than the header's 3",
        "line 5: in `level`, found `three`, expected an integer",
        "line 6: in `level`, found `1,000`, expected an integer without a thousands separator",
        "line 7: in `script`, line 1, column 1: found `go`",
        "line 8: expected `level`",
        "line 9: in `script`, a quote is not closed",
        "",
    ];
    assert_errors("t.csv", table, &expected);
    assert_errors(
        "t.csv",
        b"level,script,who\n1,R,Jos\xE9\n1,R,Ann",
        &["in `who`, the text is not UTF-8", ""],
    );

    let array = "[\n{\"level\": 1, \"script\": \"R\",\n{\"level\": 2, \"script\": \"R\", \"chat\": [{}, {\"a\": \"}\"}]},\n7,\n{\"level\": 1.5,\n \"script\": \"R\"},\n{\"level\": 1,\n \"script\": R},\n{\"level\": 3, \"script\": \"R\"}\n";
    let expected = [
        "line 2",
        "",
        "line 4, column 1: found `7`",
        "line 5: in `level`",
        "line 8, column 12",
        "",
        "no closing `]`",
    ];
    assert_errors("a.json", array, &expected);
}

#[test]
fn a_file_that_is_wrong_as_a_whole_gets_one_error_with_its_cause() {
    let files: [(&[u8], _); 8] = [
        (b"level,scirpt\n1,R\n2,R\n", "line 1: `scirpt` looks like the field `script`"),
        (
            b"Title\nlevel,script,board_size\n1,R,5\n",
            "line 2: `board_size` looks like the field `size`",
        ),
        (b"level,answer\n1,R\n2,R\n", "no column `script`"),
        (b"level,moves\n1,R\n2,R\n", "name the column of moves `script`"),
        (b"level,script,Level\n1,R,2\n", "`level` twice"),
        (b"who,answer\nann,R\n", "expected a header"),
        (b"level,script\n", "no rows"),
        (b"PK\x03\x04", "save the sheet as CSV"),
    ];
    for (content, message) in files {
        assert_errors("t.csv", content, &[message]);
    }
    let lines = "{\"level\":1,\"script\":\"R\",\"respwan\":true}\n{\"level\":1,\"script\":\"R\",\"name\":\"n\",\"model\":\"m\",\"label\":1}";
    assert_errors("t.jsonl", lines, &["`respwan` looks like the field `respawn`", ""]);
}

#[test]
fn extra_fields_come_back_as_columns_and_stay_text() {
    let desk = Desk::new();
    let late = "{\"level\":1,\"script\":\"0\"}\n".repeat(20_000);
    desk.save("a.csv", "level,script,heat,ending,=sum\n1,0,0.7,won,=1+1\n");
    desk.save(
        "b.jsonl",
        late + "{\"level\":1,\"script\":\"0\",\"late\":{\"a\":[1]},\"heat\":\"007\"}",
    );
    let (status, table, _) = desk.score("a.csv b.jsonl --format csv");
    let lines = Vec::from_iter(table.lines());
    assert!(lines[0].ends_with(",cleared_at,error,heat,extra_ending,'=sum,late"), "{}", lines[0]);
    assert!(lines[1].ends_with(",,0.7,won,'=1+1,"), "{}", lines[1]);
    assert!(lines[20_002].ends_with(",'007,,,\"{\"\"a\"\":[1]}\""), "{}", lines[20_002]);
    assert_eq!(status, 0);
}

#[test]
fn a_board_can_be_written_in_each_way() {
    let table = "board,size,apples,level,script,turns\n4 1 1 3,,,,RRD,\n,4,\"[[1.0, \"\"3\"\"]]\",,RRD,\n,4,\"(1, 3)\",,,\"[(2, 'D')]\"\n,4,\"1,3\",9,,2 D\n";
    let found = results("t.csv", table, "");
    assert!(found.iter().all(|row| row["seconds"] == 6 && row["cleared_at"] == 2), "{found:#?}");
    assert_eq!((found.len(), &found[3]["extra"]), (4, &json!({"level": 9})));
}

#[test]
fn regret_counts_only_written_moves_and_the_summary_adds_it_up() {
    // The optimum on this board is RR.
    let rows = ["RR", "DRRU", "R", "D"].map(|script| format!("4 1 1 3,{script},\n")).concat();
    let table = format!("board,script,level,respawn\n{rows}4 1 2 1,RDL\n,R,1,yes\n,?,1\n");
    let found = results("t.csv", &table, " --regret");
    let column = |name| Value::from_iter(found.iter().map(|row| row[name].clone()));
    assert_eq!(column("shortest"), json!([2, 2, 2, 2, 1, null, null]));
    assert_eq!(column("proved"), json!([true, true, true, true, true, null, null]));
    assert_eq!(column("cleared_at"), json!([2, 4, 2, null, 3, null, null]));
    assert_eq!(column("regret"), json!([0, 2, null, null, 2, null, null]));

    let summary = results("t.csv", &table, " --regret --summary").remove(0);
    let counts =
        ["games", "errors", "cleared", "optimal", "regret_games"].map(|name| &summary[name]);
    assert_eq!(counts, [7, 1, 4, 1, 3]);
    assert_eq!(
        (&summary["mean_regret"], &summary["endings"]["wall"]),
        (&json!(4.0 / 3.0), &json!(6))
    );
    // Two boards are two draws, whose sums are 2/3 below and above what the mean predicts.
    let half_width = 12.706 * (2.0 * 8.0 / 9.0_f64).sqrt() / 3.0;
    assert!((summary["regret_ci95"].as_f64().unwrap() - half_width).abs() < 1e-9, "{summary}");
}
