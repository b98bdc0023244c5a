//! No command destroys a file that it was not asked to write.

use std::fs;

use crate::{Desk, assert_fails};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

#[test]
fn a_side_file_is_replaced_only_if_undula_wrote_it_or_with_force() {
    let cases = [
        ("export twist --to three -o site", "site/index.html"),
        ("bake wave --vat --frames 2 --max-edge 1 -o flag.glb", "flag.json"),
        ("bake wave --vat --frames 2 --max-edge 1 -o flag.glb", "flag_normals.png"),
    ];
    for (line, name) in cases {
        let desk = Desk::new();
        fs::create_dir(desk.path("site")).unwrap();
        fs::write(desk.path(name), "{ \"mine\": true }").unwrap();
        let files = || walkdir::WalkDir::new(desk.0.path()).into_iter().count();
        let before = files();
        assert_fails(&mut desk.command(line), 1, "--force");
        assert_eq!((fs::read_to_string(desk.path(name)).unwrap().as_str(), files()), ("{ \"mine\": true }", before));

        desk.warnings(&format!("{line} --force"));
        desk.warnings(line);
        assert!(!fs::read(desk.path(name)).unwrap().starts_with(b"{ \"mine"));
    }
}

#[test]
fn a_page_that_has_been_edited_is_the_users() {
    let desk = Desk::new();
    desk.warnings("export twist --to three -o site");
    let page = fs::read_to_string(desk.path("site/index.html")).unwrap();
    fs::write(desk.path("site/index.html"), page.replace('\n', "\r\n")).unwrap();
    desk.warnings("export twist --to three -o site");
    fs::write(desk.path("site/index.html"), page.replace("<title>", "<title>My ")).unwrap();
    assert_fails(&mut desk.command("export twist --to three -o site"), 1, "index.html");
}

#[cfg(unix)]
#[test]
fn an_input_is_refused_as_the_output_by_any_path_or_link() {
    let desk = Desk::new();
    fs::write(desk.path("m.obj"), TRIANGLE).unwrap();
    std::os::unix::fs::symlink("m.obj", desk.path("soft.obj")).unwrap();
    std::os::unix::fs::symlink(".", desk.path("here")).unwrap();
    fs::hard_link(desk.path("m.obj"), desk.path("hard.obj")).unwrap();
    for output in ["new/../m.obj", "a/b/../../m.obj", "soft.obj", "here/m.obj", "hard.obj"] {
        assert_fails(&mut desk.command(&format!("bake m.obj -e twist -o {output}")), 1, "also an input");
    }
    assert_eq!((fs::read_to_string(desk.path("m.obj")).unwrap().as_str(), desk.files()), (TRIANGLE, 4));
}

#[cfg(unix)]
#[test]
fn an_output_that_is_a_link_stays_one_and_its_target_is_written() {
    let desk = Desk::new();
    fs::write(desk.path("m.obj"), TRIANGLE).unwrap();
    fs::create_dir(desk.path("game")).unwrap();
    fs::write(desk.path("game/old.glb"), "old").unwrap();
    for name in ["old.glb", "new.glb"] {
        std::os::unix::fs::symlink(format!("game/{name}"), desk.path(name)).unwrap();
        desk.run(&format!("bake m.obj -e twist -o {name}"));
        assert!(desk.path(name).is_symlink() && fs::read(desk.path("game").join(name)).unwrap().starts_with(b"glTF"));
    }
    std::os::unix::fs::symlink("game", desk.path("assets")).unwrap();
    desk.run("bake m.obj -e twist -o assets/props/a.glb");
    assert!(desk.path("game/props/a.glb").is_file());
}

#[test]
fn an_mp4_is_h264_with_its_colours_tagged() {
    let desk = Desk::new();
    desk.run("render twist -o a.mp4 --size 32x32 --fps 2 --duration 1");
    let probe = std::process::Command::new("ffprobe").arg("-show_streams").arg(desk.path("a.mp4")).output().unwrap();
    let stream = String::from_utf8(probe.stdout).unwrap();
    for tag in ["codec_name=h264", "color_space=bt709", "color_primaries=bt709", "color_transfer=iec61966-2-1"] {
        assert!(stream.contains(tag), "{stream}");
    }
}

#[cfg(unix)]
#[test]
fn an_ffmpeg_with_no_h264_is_refused() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new();
    fs::write(desk.path("ffmpeg"), "#!/bin/sh\necho ' V.S... mpeg4  MPEG-4 part 2'\n").unwrap();
    fs::set_permissions(desk.path("ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_fails(desk.command("render twist -o a.mp4").env("PATH", desk.0.path()), 1, "no H.264 encoder");
    assert_eq!(desk.files(), 1);
}
