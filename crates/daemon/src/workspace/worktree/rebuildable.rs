//! Telling, by its name and its neighbours, whether an ignored path is something that a tool makes again.
//!
//! Whatever is not listed here counts as somebody's data.

/// Installed dependencies and caches. They hold files of every kind, and none of those is the user's.
const INSTALLED_FOLDERS: &str = "node_modules bower_components jspm_packages .pnpm-store .npm __pycache__ \
    __pypackages__ site-packages .eggs .tox .nox .mypy_cache .pytest_cache .ruff_cache .hypothesis .pytype .pyre \
    .gradle .kotlin .next .nuxt .output .svelte-kit .astro .angular .docusaurus .expo .turbo .nx .vite .swc \
    .parcel-cache .sass-cache .nyc_output .terraform .dart_tool .stack-work dist-newstyle elm-stuff .elixir_ls \
    .zig-cache zig-cache .ccache .clangd .direnv .pixi .bloop .metals .build Pods DerivedData CMakeFiles \
    .ipynb_checkpoints";
/// A folder that holds one of these is a cache, a Python environment or a build tree, whatever it is called.
const INSTALLED_MARKS: &str = "CACHEDIR.TAG pyvenv.cfg conda-meta CMakeCache.txt meson-private .rustc_info.json";
const OUTPUT_FOLDERS: &str = "build _build dist target coverage htmlcov _site zig-out storybook-static \
    playwright-report test-results cache .cache __generated__ .venv venv";
/// These names also serve for data, so each counts only beside a file whose name has one of these endings.
const INSTALLED_FOLDERS_BESIDE: [(&str, &str); 2] =
    [("vendor", "go.mod composer.json Gemfile Cargo.toml"), ("deps", "mix.exs")];
const OUTPUT_FOLDERS_BESIDE: [(&str, &str); 6] = [
    ("bin obj", "proj .sln go.mod Makefile pom.xml .gradle"),
    ("out", "package.json tsconfig.json .gradle .gradle.kts .iml foundry.toml"),
    ("lib esm cjs", "tsconfig.json"),
    ("public", "hugo.toml gatsby-config.js"),
    ("site", "mkdocs.yml"),
    ("_", "pre-commit pre-push commit-msg"),
];
const MADE_FILES: &str = ".DS_Store Thumbs.db .coverage coverage.xml lcov.info .eslintcache .stylelintcache \
    .phpunit.result.cache .dmypy.json .pnp.cjs .pnp.loader.mjs install-state.gz next-env.d.ts compile_commands.json \
    Cargo.lock package-lock.json yarn.lock pnpm-lock.yaml bun.lock npm-debug.log yarn-error.log";
const MADE_EXTENSIONS: &str = "pyc pyo pyd o a so dylib dll exe rlib class beam hi elc gch gcda gcno tsbuildinfo";
/// A file with the first ending is compiled if a file beside it has the same stem and one of the others.
const COMPILED_FROM: [(&str, &str); 6] = [
    (".js", ".ts .tsx .coffee"),
    (".js.map", ".ts .tsx .coffee"),
    (".d.ts", ".ts .tsx"),
    (".css", ".scss .sass .less"),
    (".css.map", ".scss .sass .less"),
    (".d", ".c .cc .cpp .o"),
];
/// Databases, keys, trained models and the state of infrastructure, which no build makes.
const DATA_EXTENSIONS: &str =
    "db db-wal sqlite sqlite3 sqlite-wal duckdb rdb dump bak tfstate key env ckpt pt pth safetensors";
/// How SQLite's files begin.
const DATABASE_MAGIC: [u8; 4] = *b"SQLi";
/// How ELF and Mach-O programs begin.
const PROGRAM_MAGIC: [[u8; 4]; 2] = [*b"\x7fELF", [0xcf, 0xfa, 0xed, 0xfe]];

/// What a folder holds. A later one is more certain to be made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contents {
    Unknown,
    /// What a build wrote, among which somebody may have left a database or a key.
    Output,
    Installed,
}

/// Judges a folder by its name, the names `beside` it and the names `inside` it.
pub fn folder(name: &str, beside: &[String], inside: &[String]) -> Contents {
    let is_beside = |endings: &str| beside.iter().any(|it| endings.split(' ').any(|ending| it.ends_with(ending)));
    let fits = |(names, endings): &(&str, &str)| listed(names, name) && is_beside(endings);
    if listed(INSTALLED_FOLDERS, name)
        || INSTALLED_FOLDERS_BESIDE.iter().any(fits)
        || name.ends_with(".egg-info")
        || name.starts_with(".aider.tags.cache.")
        || inside.iter().any(|it| listed(INSTALLED_MARKS, it))
    {
        Contents::Installed
    } else if listed(OUTPUT_FOLDERS, name) || OUTPUT_FOLDERS_BESIDE.iter().any(fits) {
        Contents::Output
    } else {
        Contents::Unknown
    }
}

/// Says whether a tool makes this file again. `start` reads its first bytes.
pub fn file(name: &str, within: Contents, beside: &[String], start: impl FnOnce() -> Option<[u8; 4]>) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_source = |(ending, sources): &(&str, &str)| {
        let Some(stem) = name.strip_suffix(ending) else { return false };
        beside.iter().filter_map(|it| it.strip_prefix(stem)).any(|rest| listed(sources, rest))
    };
    match within {
        Contents::Installed => true,
        _ if listed(MADE_FILES, name) || listed(MADE_EXTENSIONS, extension) => true,
        Contents::Output => {
            let is_dump = name.contains(".sql") && (name.contains("dump") || name.contains("backup"));
            let is_data = listed(DATA_EXTENSIONS, extension) || name.starts_with(".env") || is_dump;
            !is_data && (!extension.is_empty() || start() != Some(DATABASE_MAGIC))
        }
        Contents::Unknown => {
            COMPILED_FROM.iter().any(has_source) || start().is_some_and(|it| PROGRAM_MAGIC.contains(&it))
        }
    }
}

fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

#[cfg(test)]
mod tests {
    use Contents::*;

    use super::*;

    fn names(list: &str) -> Vec<String> {
        list.split_whitespace().map(String::from).collect()
    }

    #[test]
    fn a_folder_with_an_ambiguous_name_needs_a_sign_of_its_tool() {
        for (name, beside, inside, contents) in [
            ("node_modules", "", "", Installed),
            ("env", "", "pyvenv.cfg bin", Installed),
            ("env", "", "production", Unknown),
            ("vendor", "composer.json", "", Installed),
            ("dist", "", "", Output),
            ("out", "package.json", "", Output),
            ("out", "train.py", "", Unknown),
            ("obj", "Shop.csproj", "", Output),
            ("uploads", "package.json", "", Unknown),
        ] {
            assert_eq!(folder(name, &names(beside), &names(inside)), contents, "{name} beside {beside}");
        }
    }

    #[test]
    fn a_file_is_data_unless_something_shows_that_a_tool_made_it() {
        for (name, within, beside, is_made) in [
            ("dev.db", Unknown, "", false),
            ("dev.db", Output, "", false),
            ("prod-dump.sql", Output, "", false),
            ("model.ckpt", Output, "", false),
            ("001_users.sql", Output, "", true),
            ("cache.db", Installed, "", true),
            (".env.local", Output, "", false),
            ("app.js", Output, "", true),
            ("app.js", Unknown, "app.ts", true),
            ("config.js", Unknown, "app.ts config.example.js", false),
            ("main.o", Unknown, "", true),
            ("run.log", Unknown, "", false),
        ] {
            assert_eq!(file(name, within, &names(beside), || Some(*b"text")), is_made, "{name} in {within:?}");
        }
        assert!(!file("x", Output, &[], || Some(*b"SQLi")));
        assert!(file("server", Unknown, &[], || Some(*b"\x7fELF")));
    }
}
