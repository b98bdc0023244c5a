//! What is being edited, what is selected, and what time it is.

use std::fmt::Display;
use std::time::{Duration, Instant};

use undula::param::{ParamKind, Value};
use undula::{AnyEffect, Chosen};
use undula_io::document::{Document, Place, Tables};
use undula_io::scene::Object;
use undula_io::scene::values::written;
use undula_io::{Error, Scene};

/// How often the file is checked for edits from outside.
const WATCH_EVERY: Duration = Duration::from_millis(400);

pub(super) struct Notice {
    pub(super) text: String,
    pub(super) is_error: bool,
    pub(super) since: Instant,
}

pub(super) struct Session {
    pub(super) document: Document,
    /// Rises when another document is opened.
    pub(super) opened: u64,
    pub(super) object: usize,
    /// The effect table that is open; `None` is the object itself.
    pub(super) effect: Option<usize>,
    pub(super) time: f64,
    pub(super) is_playing: bool,
    pub(super) speed: f64,
    /// Whether liquid and springs follow the hand, rather than the timeline.
    pub(super) is_live: bool,
    pub(super) notice: Option<Notice>,
    /// With the object and the stack's shape that it is for.
    chosen: Option<((usize, u64), Chosen)>,
    watched: Instant,
}

impl Session {
    pub(super) fn new(document: Document) -> Self {
        let objects = &document.scene().objects;
        let object = objects.iter().position(|object| !object.effects.is_empty()).unwrap_or(0);
        let mut session = Session {
            effect: objects[object].effects.first().map(|effect| effect.table),
            document,
            opened: 0,
            object,
            time: 0.0,
            is_playing: true,
            speed: 1.0,
            is_live: false,
            notice: None,
            chosen: None,
            watched: Instant::now(),
        };
        session.scene().warnings.clone().first().into_iter().for_each(|warning| session.tell(warning));
        session
    }

    pub(super) fn replace(&mut self, document: Document) {
        *self = Session { opened: self.opened + 1, ..Session::new(document) };
    }

    pub(super) fn scene(&self) -> &Scene {
        self.document.scene()
    }

    pub(super) fn selected(&self) -> &Object {
        &self.scene().objects[self.object]
    }

    pub(super) fn select(&mut self, object: usize) {
        if std::mem::replace(&mut self.object, object) != object {
            self.effect = self.selected().effects.first().map(|effect| effect.table);
        }
    }

    pub(super) fn title(&self) -> String {
        let name = self.document.path().file_stem().unwrap_or_default().to_string_lossy();
        format!("{name}{}", if self.document.is_unsaved() { " *" } else { "" })
    }

    pub(super) fn tell(&mut self, text: impl Display) {
        self.notice = Some(Notice { text: text.to_string(), is_error: false, since: Instant::now() });
    }

    pub(super) fn fail(&mut self, error: impl Display) {
        self.notice = Some(Notice { text: error.to_string(), is_error: true, since: Instant::now() });
    }

    /// Does something to the document, and shows why if that fails. Returns whether it worked.
    pub(super) fn attempt(&mut self, action: impl FnOnce(&mut Document) -> Result<(), Error>) -> bool {
        let before = self.document.revision();
        let result = action(&mut self.document);
        self.object = self.object.min(self.scene().objects.len() - 1);
        self.notice.take_if(|notice| notice.is_error && before != self.document.revision());
        result.map_err(|error| self.fail(error)).is_ok()
    }

    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Tables)) -> bool {
        // The line of an edit that was refused is in no file.
        let place = self.selected().name.clone();
        self.attempt(|document| document.edit(change).map_err(|error| Error { place, ..error }))
    }

    /// Sets a parameter, or its key at the present time.
    pub(super) fn set(&mut self, place: Place, key: &str, kind: ParamKind, value: &Value) {
        let Some(written) = written(kind, value) else { return };
        if !self.document.tables().key_times(place, key).is_empty() {
            // Or each frame would get a key.
            self.is_playing = false;
        }
        let (time, name) = (self.time, self.selected().name.clone());
        let change = move |tables: &mut Tables| tables.set_at(place, key, written, time);
        match kind {
            ParamKind::Flag | ParamKind::Choice(_) | ParamKind::Whole => self.edit(change),
            _ => self.attempt(|document| document.drag(change).map_err(|error| Error { place: name, ..error })),
        };
    }

    pub(super) fn seek(&mut self, time: f64) {
        (self.time, self.is_live) = (time, false);
    }

    pub(super) fn advance(&mut self, seconds: f64) {
        if self.is_playing {
            self.time = (self.time + seconds.min(0.25) * self.speed) % self.scene().duration();
        }
        if self.watched.elapsed() > WATCH_EVERY {
            let mut has_reloaded = false;
            self.attempt(|document| document.reload().map(|reloaded| has_reloaded = reloaded));
            if has_reloaded {
                self.tell("Loaded the file's edits from outside. Undo goes back.");
            }
            self.watched = Instant::now();
        }
    }

    /// The selected object's effect from this table, as it is now; `None` if it is switched off.
    pub(super) fn effect_at(&self, table: usize) -> Option<Box<dyn AnyEffect>> {
        Some(self.selected().effects.iter().find(|effect| effect.table == table)?.at(self.time))
    }

    /// Where the effect from this table is in the selected object's stack.
    pub(super) fn place_in_stack(&self, table: usize) -> Option<usize> {
        self.selected().effects.iter().filter(|effect| !effect.is_material()).position(|effect| effect.table == table)
    }

    /// What a parameter of the selected object's effect is while it is unset.
    pub(super) fn chosen(&mut self, table: usize, name: &str) -> Option<Value> {
        let (stack, placement) = (self.scene().stack(self.object, self.time), self.selected().placement(self.time));
        let key = (self.object, stack.survey().shape());
        match &mut self.chosen {
            Some((known, chosen)) if *known == key => chosen.update(&stack, &placement).ok()?,
            stale => *stale = Some((key, Chosen::new(&stack, &placement).ok()?)),
        }
        self.chosen.as_ref()?.1.get(self.place_in_stack(table)?, name)
    }
}
