# shellcheck shell=bash
# Functions that install what Linux needs to build for other systems. Source it in the checkout's root.

cross=$PWD/target/cross
arm=aarch64-unknown-linux-gnu
windows=x86_64-pc-windows-gnu

# Takes Debian's packages that are missing.
need_packages() {
    dpkg --status "$@" &>/dev/null && return
    local root=()
    [ "$(id -u)" = 0 ] || root=(sudo)
    "${root[@]}" apt-get update
    "${root[@]}" apt-get install --yes --no-install-recommends "$@"
}

# Puts conda-forge's Rust first on the path, with the standard libraries of other systems.
use_cross_rust() {
    local packages=(rust rust-src rust-std-{"$arm",{aarch64,x86_64}-apple-darwin,x86_64-pc-windows-msvc})
    [ -x "$cross/rust/bin/cargo" ] || micromamba create --yes --quiet --prefix "$cross/rust" \
        --channel conda-forge "${packages[@]/%/=1.94.0}"
    export PATH=$cross/rust/bin:$PATH CARGO_TARGET_DIR=$cross/build
}

has_std() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*" >/dev/null
}

# conda-forge has no standard library for MinGW, so this builds one into its Rust.
add_windows_std() {
    has_std "$windows" && return
    local crate library
    crate=$(mktemp -d) library=$(rustc --print target-libdir --target "$windows")
    cargo init --quiet --lib --vcs none --name empty "$crate"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Cembed-bitcode=yes cargo build --release --target "$windows" \
        -Zbuild-std=std,panic_unwind,test --manifest-path "$crate/Cargo.toml" --target-dir "$cross/std"
    mkdir -p "$library"
    cp "$cross/std/$windows"/release/deps/*.{rlib,rmeta} "$library"
    rm -r "$crate" "$library"/libempty-*
}

# Puts maturin on the path, with Zig, which links against an older glibc than this machine has.
use_maturin() {
    local tools=$PWD/target/release-tools
    [ -d "$tools" ] || "$(command -v python3 || echo python)" -m venv "$tools"
    PATH=$tools/bin:$tools/Scripts:$PATH
    python -m pip install --quiet --disable-pip-version-check 'maturin>=1.9.4,<2' \
        'ziglang==0.15.2; sys_platform == "linux"'
}
