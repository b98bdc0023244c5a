use super::{Param, ParamInfo, ParamKind, Survey, Value, converts_as};

/// Each list compiles to its own code.
impl Param for Vec<String> {
    type Traced = ();
    const KIND: ParamKind = ParamKind::Names;

    fn trace(&self) {}
    fn write(&self, _: &mut Vec<f32>) {}
    fn survey(&self, survey: &mut Survey) {
        survey.note(self);
    }
    fn is_valid(&self, _: &ParamInfo) -> bool {
        true
    }
    converts_as!(Names);
}
