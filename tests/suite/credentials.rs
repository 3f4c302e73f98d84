//! Tokens, certificates and keys, as people save them and as they get them wrong.

use dummy_snake::wire::Token;

use crate::support::SHORT_GAME;
use crate::support::guarded::{Credentials, TOKEN, WITH_TLS, WITH_TOKEN, assert_says};

fn as_saved(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let powershell = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.trim_end().into(), format!("\n{text}\n").into(), windows.into(), powershell]
}

/// Each system has its own words for the rest.
const ABSENT: &str = if cfg!(windows) { "absent: " } else { "absent: No such file" };

#[test]
fn the_files_work_however_they_were_saved() {
    let credentials = Credentials::new();
    credentials.write("game", SHORT_GAME);
    let names = ["token", "cert.pem", "key.pem", "ca.pem"];
    let files = names.map(|name| (name, as_saved(&credentials.read(name))));
    for form in 0..4 {
        for (name, forms) in &files {
            credentials.write(name, &forms[form]);
        }
        let server = credentials.serve(&format!("{WITH_TOKEN} {WITH_TLS}"));
        let client =
            format!("--server {} --tls-ca ca.pem DUMMY_SNAKE_TOKEN={TOKEN}", server.address);
        assert_eq!(credentials.run(&format!("score game {client}")).unwrap(), "6\n");
    }
}

#[test]
fn a_token_that_cannot_be_sent_is_refused_without_being_shown() {
    assert_says(" \r\n".parse::<Token>(), "empty");
    for tail in ["\nmore", " more", "é", "\0", &"x".repeat(4096)] {
        assert_says(format!("{TOKEN}{tail}").parse::<Token>(), "one word");
    }
}

#[test]
fn a_server_does_not_start_with_a_bad_credential() {
    let credentials = Credentials::new();
    credentials.write("empty", "\n");
    credentials.write("two", format!("{TOKEN}\n{TOKEN}\n"));
    for (words, message) in [
        ("--token-file absent", ABSENT),
        ("--token-file empty", "empty: the token is empty"),
        ("--token-file two", "two: a token must be one word"),
        ("DUMMY_SNAKE_TOKEN=", "DUMMY_SNAKE_TOKEN: the token is empty"),
        ("--tls-cert cert.pem", "both --tls-cert and --tls-key"),
        ("--tls-key key.pem", "both --tls-cert and --tls-key"),
        ("--tls-cert key.pem --tls-key cert.pem", "key.pem: expected a PEM certificate"),
        ("--tls-cert cert.pem --tls-key token", "token: expected a PEM private key"),
        ("--tls-cert cert.pem --tls-key other-key.pem", "other-key.pem: this is not the key"),
        ("DUMMY_SNAKE_TRUSTED_NETWORK=maybe", "--trusted-network"),
    ] {
        assert_says(credentials.try_serve(&format!("--listen 127.0.0.1:0 {words}")), message);
    }
}

#[test]
fn a_client_names_its_bad_option() {
    let credentials = Credentials::new();
    let server = credentials.serve(WITH_TLS);
    for (words, message) in [
        ("--token-file absent", ABSENT),
        ("--tls-ca token", "token: expected a PEM certificate"),
        ("--recovery-secs nan", "recovery_secs must be from 0"),
    ] {
        assert_says(
            credentials.run(&format!("score --server {} {words}", server.address)),
            message,
        );
        assert_says(credentials.run(&format!("score {words}")), "--server");
    }
}
