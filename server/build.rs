//! Builds the web UI into `$OUT_DIR/page`, for the server to embed.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=../assets/examples");
    // The main thread gets the 8 MB of stack that it has on Linux, for deeply nested documents.
    match std::env::var("TARGET").unwrap_or_default() {
        target if target.ends_with("windows-msvc") => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        target if target.contains("windows") => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        _ => {}
    }
    #[cfg(feature = "page")]
    if let Err(error) = page::build() {
        println!("cargo::error={error:#}");
    }
}

#[cfg(feature = "page")]
mod page {
    use std::hash::{DefaultHasher, Hasher};
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs};

    use anyhow::{Context, Result, ensure};

    const TARGET: &str = "wasm32-unknown-unknown";
    const SOURCES: &[&str] = &[
        "frontend",
        "shared",
        "assets/page",
        "assets/styles",
        "assets/editor/editor.js",
        "assets/translations",
        "Cargo.toml",
        "Cargo.lock",
    ];

    pub fn build() -> Result<()> {
        let server_directory = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
        let root = server_directory.parent().context("the server crate has no parent directory")?;
        let output_directory = PathBuf::from(env::var("OUT_DIR")?).join("page");
        let is_release = env::var("PROFILE")? == "release";
        for source in SOURCES {
            println!("cargo::rerun-if-changed=../{source}");
        }

        require_target()?;
        let wasm = compile_frontend(root, if is_release { "page" } else { "page-dev" })?;
        if output_directory.exists() {
            fs::remove_dir_all(&output_directory)?;
        }
        wasm_bindgen_cli_support::Bindgen::new()
            .input_path(wasm)
            .out_name("samovar")
            .web(true)?
            .typescript(false)
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate(&output_directory)?;
        copy_assets(&root.join("assets"), &output_directory)?;
        let mut digest = DefaultHasher::new();
        for file in list_files(&output_directory)? {
            digest.write(&fs::read(file)?);
        }
        println!("cargo::rustc-env=PAGE_DIGEST={:x}", digest.finish());
        if is_release {
            compress_files(&output_directory)?;
        }
        Ok(())
    }

    fn require_target() -> Result<()> {
        let rustc = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
        let is_installed = Path::new(String::from_utf8(rustc.stdout)?.trim()).is_dir();
        ensure!(is_installed, "the web UI requires Rust's WebAssembly target: run `rustup target add {TARGET}`");
        Ok(())
    }

    fn compile_frontend(root: &Path, profile: &str) -> Result<PathBuf> {
        // The outer cargo locks its target and build directories, so a nested cargo that shared them would deadlock.
        let target_directory = root.join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("wasm");
        let catalogs = list_files(&root.join("assets/translations"))?;
        let languages: Vec<_> = catalogs.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
        let status = Command::new(env::var("CARGO")?)
            .current_dir(root)
            .args(["build", "--package", "samovar-frontend", "--target", TARGET, "--profile", profile, "--target-dir"])
            .arg(&target_directory)
            .env("CARGO_BUILD_BUILD_DIR", &target_directory)
            .env("SAMOVAR_CATALOGS", languages.join(" "))
            // Type-erased Leptos views compile several times faster.
            .env("CARGO_ENCODED_RUSTFLAGS", "--cfg=erase_components")
            .env_remove("RUSTFLAGS")
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("CLIPPY_ARGS")
            .status()?;
        ensure!(status.success(), "the web UI failed to compile");
        Ok(target_directory.join(TARGET).join(profile).join("samovar-frontend.wasm"))
    }

    /// Copies the static files and concatenates the style sheets, so that the web UI loads in few requests.
    fn copy_assets(assets: &Path, output_directory: &Path) -> Result<()> {
        let files = [list_files(&assets.join("page"))?, list_files(&assets.join("translations"))?].concat();
        for file in files.into_iter().chain([assets.join("editor/editor.js")]) {
            fs::copy(&file, output_directory.join(file.file_name().context("an asset has no name")?))?;
        }
        let style_sheets: Result<String, _> =
            list_files(&assets.join("styles"))?.iter().map(fs::read_to_string).collect();
        Ok(fs::write(output_directory.join("samovar.css"), style_sheets?)?)
    }

    /// Writes a Brotli-compressed `NAME.br` next to each file.
    fn compress_files(output_directory: &Path) -> Result<()> {
        for file in list_files(output_directory)? {
            let mut compressed_file = fs::File::create(file.with_added_extension("br"))?;
            brotli::BrotliCompress(&mut fs::File::open(&file)?, &mut compressed_file, &Default::default())?;
        }
        Ok(())
    }

    fn list_files(directory: &Path) -> Result<Vec<PathBuf>> {
        let mut files: Vec<PathBuf> =
            fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|path| path.is_file());
        files.sort();
        Ok(files)
    }
}
