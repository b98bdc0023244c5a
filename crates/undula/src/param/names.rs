use super::{Param, ParamKind, Survey, Value, converts_as};

/// Each list compiles to its own code.
impl Param for Vec<String> {
    type Traced = ();
    const KIND: ParamKind = ParamKind::Names;

    fn trace(&self) {}
    fn write(&self, _: &mut Vec<f32>) {}
    fn survey(&self, survey: &mut Survey) {
        survey.note(self);
    }
    converts_as!(Names);
}
