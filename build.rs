use std::error::Error;

#[cfg(not(feature = "wire"))]
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

#[cfg(feature = "wire")]
fn main() -> Result<(), Box<dyn Error>> {
    /// The server's metrics count a stream's requests by these names.
    const NAMED_KINDS: &str =
        r#"#[derive(strum::IntoStaticStr)] #[strum(serialize_all = "snake_case")]"#;

    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_source_info(true).include_imports(true);
    compiler.open_files([
        "dummy_snake/v1/env.proto",
        "dummy_snake/v1/score.proto",
        "dummy_snake/v1/run.proto",
        "dm_env_rpc/v1/dm_env_rpc.proto",
    ])?;

    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    tonic_prost_build::configure()
        .build_server(false)
        .bytes(".")
        .btree_map(".")
        // So that a list of other entries does not take the room of its settings.
        .boxed(".dummy_snake.v1.Entry.content.level_game")
        .enum_attribute(".dummy_snake.v1.PlayRequest.request", NAMED_KINDS)
        .enum_attribute(".dm_env_rpc.v1.EnvironmentRequest.payload", NAMED_KINDS)
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}
