//! Every snippet in the docs and in `--help` is run, parsed, or found in a file that is compiled or run.

#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;

const UNDULA: &str = env!("CARGO_BIN_EXE_undula");

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn texts(folder: &str, depth: usize, ending: &str) -> Vec<String> {
    let files =
        walkdir::WalkDir::new(root().join(folder)).max_depth(depth).sort_by_file_name().into_iter().map(Result::unwrap);
    let wanted = files.filter(|file| file.file_type().is_file() && file.path().to_string_lossy().ends_with(ending));
    wanted.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
}

fn snippets(language: &str) -> Vec<String> {
    let pages = [texts(".", 1, ".md"), texts("docs", 1, ".md")].concat();
    let blocks = pages.iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    let found: Vec<_> =
        blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(str::to_owned).collect();
    assert!(!found.is_empty(), "no {language}");
    found
}

/// Without what a formatter may change.
fn bare(code: &str) -> String {
    code.chars().filter(|c| !c.is_whitespace() && *c != ',').collect()
}

#[track_caller]
fn assert_found(snippet: &str, sources: &[String]) {
    assert!(sources.iter().any(|source| bare(source).contains(&bare(snippet))), "no test has this snippet:\n{snippet}");
}

#[test]
fn rust_and_javascript_stand_in_files_that_are_compiled_or_run() {
    let rust =
        [texts("crates/bevy_undula/examples", 2, ".rs"), texts("crates/bevy_undula/tests", 2, "manual.rs")].concat();
    snippets("rust").iter().for_each(|snippet| assert_found(snippet, &rust));
    let wesl =
        [texts("crates/bevy_undula/examples", 2, ".wesl"), texts("crates/bevy_undula/tests", 3, ".wesl")].concat();
    for statement in snippets("wesl").concat().lines().filter(|line| line.starts_with("let ")) {
        assert_found(statement, &wesl);
    }
    snippets("js").iter().for_each(|snippet| assert_found(snippet, &texts("checks", 1, ".test.js")));
}

#[test]
fn toml_loads() {
    for snippet in snippets("toml") {
        if snippet.contains("[dependencies]") {
            snippet.parse::<undula_io::document::toml_edit::DocumentMut>().unwrap();
        } else {
            undula_io::Scene::parse(&snippet, Path::new("snippet.toml")).unwrap();
        }
    }
}

#[test]
fn commands_run() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let script = format!("undula() {{ \"$0\" \"$@\"; }}; {line}");
        let output = Command::new("sh")
            .args(["-c", &script, UNDULA])
            .current_dir(&folder)
            .env_remove("DISPLAY")
            .output()
            .unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        // The studio has read its input by the time that it misses a display.
        assert!(output.status.success() || complaint.contains("DISPLAY is not set"), "{line}: {complaint}");
        String::from_utf8(output.stdout).unwrap()
    };
    for (shape, path) in [("cube", "model.glb"), ("bottle", "bottle.glb"), ("cube", "Assets/Models/rock.glb")] {
        run(&format!(
            "printf '[[object]]\\nshape = \"{shape}\"' > made.toml; undula bake made.toml --time 0 -o {path}"
        ));
    }
    std::fs::create_dir_all(folder.path().join("Assets/Materials")).unwrap();
    std::fs::write(folder.path().join("Assets/Materials/Snow.mat"), SNOW).unwrap();

    let help = run("undula --help");
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let helps: Vec<String> =
        listed.filter(|name| *name != "help").map(|name| run(&format!("undula {name} --help"))).collect();
    let examples = helps.iter().chain([&help]).map(|help| help.split_once("Examples:\n").unwrap().1.to_owned());
    for line in snippets("sh").into_iter().chain(examples).collect::<String>().lines() {
        let line = line.split(" # ").next().unwrap().trim();
        match line.split(' ').find(|word| !word.contains('=')).unwrap_or_default() {
            // Smaller and shorter, which is all that is changed.
            "undula" if line.contains(" render ") && !line.contains("--size") => {
                _ = run(&format!("{line} --size 32x24{}", if line.contains(".gif") { " --fps 1" } else { "" }))
            }
            "undula" => _ = run(line),
            // `scripts/packages` installs it.
            "cargo" => {
                assert!(line.starts_with("cargo install") && root().join(line.rsplit(' ').next().unwrap()).is_dir())
            }
            script => assert!(root().join(script).is_file(), "{line}"),
        }
    }
}

const SNOW: &str = "%YAML 1.1
--- !u!21 &2100000
Material:
  m_Name: Snow
  m_SavedProperties:
    m_Floats:
    - _Snow: 0.3
    - _SnowDepth: 0.1
    m_Colors:
    - _SnowDirection: {r: 0, g: 1, b: 0, a: 0}
";
