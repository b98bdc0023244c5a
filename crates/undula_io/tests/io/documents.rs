//! Editing a scene file as the studio does.

use std::fs::read_to_string;

use undula_io::document::toml_edit::Table;
use undula_io::document::{Document, Place};

use crate::{Folder, baked, picture};

const TEXT: &str = "# My scene
duration = 3

[[object]] # the first
shape = 'cube'
scale = 2 # twice

# Lean it.
[[object.effect]]
type = 'skew'
amount = 0.1   # a little

# Swell it.
[[object.effect]]
type = 'extrude'

[[object]]
shape = 'plane'
effect = [{ type = 'extrude' }]

[camera]
fov = 30
";

#[test]
fn an_edit_changes_only_its_own_text() {
    let folder = Folder::new();
    for ending in ["\n", "\r\n"] {
        let path = folder.file("a.toml", TEXT.replace('\n', ending));
        let mut document = Document::open(&path).unwrap();
        document.edit(|tables| tables.set(Place::Effect(0, 0), "amount", Some(0.5.into()))).unwrap();
        document.save(&path).unwrap();
        assert_eq!(read_to_string(&path).unwrap(), TEXT.replace("0.1", "0.5").replace('\n', ending));
    }
}

#[test]
fn effects_move_with_their_comments_and_stay_with_their_object() {
    let (folder, [lean, swell]) = (Folder::new(), ["# Lean it.", "# Swell it."]);
    let mut document = Document::open(&folder.file("a.toml", TEXT)).unwrap();
    document.edit(|tables| tables.rearrange_effects(0, |effects| effects.swap(0, 1))).unwrap();
    for (object, place) in [(0, 1), (1, 1)] {
        document
            .edit(|tables| {
                tables.rearrange_effects(object, |effects| effects.insert(place, Table::from_iter([("type", "snow")])))
            })
            .unwrap();
    }
    assert_eq!(
        [0, 1].map(|object| document.tables().effect_types(object).join(" ")),
        ["extrude snow skew", "extrude snow"]
    );
    document.save(&folder.path("a.toml")).unwrap();
    let text = read_to_string(folder.path("a.toml")).unwrap();
    assert!(
        text.find(swell) < text.find(lean) && text.starts_with("# My scene") && text.ends_with("fov = 30\n"),
        "{text}"
    );
}

#[test]
fn a_drag_is_one_step_and_a_bad_edit_is_none() {
    let folder = Folder::new();
    let mut document = Document::open(&folder.file("a.toml", TEXT)).unwrap();
    let width = |document: &Document| baked(document.scene(), 0.0).bounds().extent().x;
    let before = width(&document);
    for amount in [0.3, 0.6, 1.1] {
        document.drag(|tables| tables.set(Place::Effect(0, 0), "amount", Some(amount.into()))).unwrap();
    }
    assert!(width(&document) > before + 1.9 && document.is_unsaved());
    assert!(document.edit(|tables| tables.set(Place::Effect(0, 0), "strength", Some((-1).into()))).is_err());
    document.undo().unwrap();
    assert!(width(&document) == before && !document.is_unsaved() && document.has_history() == [false, true]);
    document.redo().unwrap();
    assert!(width(&document) > before + 1.9);
}

#[test]
fn keys_are_set_in_order_and_taken_out_again() {
    let (folder, place) = (Folder::new(), Place::Effect(0, 0));
    let mut document = Document::open(&folder.file("a.toml", TEXT)).unwrap();
    document.edit(|tables| tables.toggle_key(place, "amount", 0.1.into(), 2.0)).unwrap();
    for (value, time) in [(0.3, 1.0), (0.4, 3.0), (0.5, 1.001)] {
        document.edit(|tables| tables.set_at(place, "amount", value.into(), time)).unwrap();
    }
    assert_eq!(document.tables().key_times(place, "amount"), [1.001, 2.0, 3.0]);
    assert_eq!(document.scene().stack(0, 0.0).get::<undula::effects::Skew>().unwrap().amount, 0.5);
    for time in [2.0, 1.0, 3.0] {
        document.edit(|tables| tables.toggle_key(place, "amount", 0.7.into(), time)).unwrap();
    }
    assert_eq!(document.tables().get(place, "amount").unwrap().as_float(), Some(0.7));
}

#[test]
fn an_effect_that_is_switched_off_takes_its_masks_with_it() {
    let scene = crate::scene(
        "[[object]]\nshape = 'cube'\neffect = [{ type = 'skew' }, { type = 'snow', enabled = false }, { type = 'box_mask' }, { type = 'clip' }]",
    );
    assert_eq!(scene.objects[0].effects.iter().map(|effect| effect.table).collect::<Vec<_>>(), [0, 3]);
}

#[test]
fn edits_from_outside_load_unless_they_are_broken_and_are_never_saved_over() {
    let folder = Folder::new();
    let path = folder.file("a.toml", TEXT);
    let mut document = Document::open(&path).unwrap();
    folder.file("a.toml", TEXT.replace("duration = 3", "duration = 5"));
    assert!(document.reload() == Ok(true) && document.reload() == Ok(false) && !document.is_unsaved());
    folder.file("a.toml", TEXT.replace("'skew'", "'skwe'"));
    assert!(document.reload().unwrap_err().to_string().contains("a.toml:10: unknown effect"));
    assert!(
        document.scene().duration() == 5.0
            && document.save(&path).is_err()
            && read_to_string(&path).unwrap().contains("skwe")
    );
    document.undo().unwrap();
    assert_eq!(document.scene().duration(), 3.0);
}

#[test]
fn saving_in_another_folder_keeps_every_path_right_in_the_history_too() {
    let folder = Folder::new();
    folder.file("art/map.png", picture("a.png", [200, 0, 0, 255]));
    let mut document =
        Document::open(&folder.file("art/\"odd\" näme.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\nvt 0 0\nf 1/1 2/1 3/1\n"))
            .unwrap();
    document
        .edit(|tables| {
            tables.rearrange_effects(0, |effects| {
                effects.push(Table::from_iter([("type", "extrude"), ("map", "map.png")]))
            })
        })
        .unwrap();
    document.save(&folder.path("scenes/new/a.toml")).unwrap();
    assert_eq!(
        baked(Document::open(&folder.path("scenes/new/a.toml")).unwrap().scene(), 0.0),
        baked(document.scene(), 0.0)
    );
    document.undo().unwrap();
    assert!(document.scene().objects[0].effects.is_empty());
}
