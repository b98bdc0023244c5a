//! How stacks and maps are written and read when Bevy saves a world.

use std::any::TypeId;
use std::borrow::Cow;
use std::fmt;

use bevy_reflect::serde::{DeserializeWithRegistry, ReflectDeserializer, ReflectSerializer, SerializeWithRegistry};
use bevy_reflect::{FromReflect, GetTypeRegistration, PartialReflect, TypeRegistry};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::param::{Map, Pixels, Sampling, Wrap};
use crate::{AnyEffect, Stack};

/// Type data that turns a loaded value into an entry of a stack.
#[derive(Clone)]
struct ReflectEffect(fn(&dyn PartialReflect) -> Option<Box<dyn AnyEffect>>);

/// Lets stacks with the effect `E` be saved and loaded.
pub fn register<E: AnyEffect + FromReflect + GetTypeRegistration>(registry: &mut TypeRegistry) {
    registry.register::<E>();
    if let Some(registration) = registry.get_mut(TypeId::of::<E>()) {
        registration.insert(ReflectEffect(|value| Some(Box::new(E::from_reflect(value)?))));
    }
}

/// A list in which each effect stands under its type's path.
impl SerializeWithRegistry for Stack {
    fn serialize<S: Serializer>(&self, serializer: S, registry: &TypeRegistry) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.effects.iter().map(|effect| ReflectSerializer::new(effect.reflected(), registry)))
    }
}

impl<'de> DeserializeWithRegistry<'de> for Stack {
    fn deserialize<D: Deserializer<'de>>(deserializer: D, registry: &TypeRegistry) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(StackVisitor(registry))
    }
}

struct StackVisitor<'a>(&'a TypeRegistry);

impl<'de> Visitor<'de> for StackVisitor<'_> {
    type Value = Stack;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of effects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Stack, A::Error> {
        let mut stack = Stack::new();
        while let Some(value) = list.next_element_seed(ReflectDeserializer::new(self.0))? {
            let type_info = value.get_represented_type_info();
            let data = type_info.and_then(|info| self.0.get_type_data::<ReflectEffect>(info.type_id()));
            let Some(effect) = data.and_then(|ReflectEffect(convert)| convert(value.as_ref())) else {
                let name = type_info.map_or("an entry", |info| info.type_path());
                return Err(de::Error::custom(format!("{name} is not a registered effect; call `register_effect`")));
            };
            stack.effects.push(effect);
        }
        Ok(stack)
    }
}

#[derive(Serialize, Deserialize)]
enum SavedPicture<'a> {
    Path(Cow<'a, str>),
    Pixels { width: usize, texels: Cow<'a, [[u16; 4]]> },
}

#[derive(Serialize, Deserialize)]
struct SavedMap<'a> {
    picture: SavedPicture<'a>,
    scale: [f32; 2],
    offset: [f32; 2],
    wrap: [Wrap; 2],
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let picture = match (self.path(), self.pixels()) {
            (Some(path), _) => SavedPicture::Path(path.into()),
            (None, Some(pixels)) => SavedPicture::Pixels { width: pixels.size()[0], texels: pixels.texels().into() },
            (None, None) => {
                return Err(ser::Error::custom("a map with no path cannot be saved until it has been read"));
            }
        };
        let Sampling { scale, offset, wrap } = self.sampling();
        SavedMap { picture, scale: scale.into(), offset: offset.into(), wrap }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Map {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SavedMap { picture, scale, offset, wrap } = SavedMap::deserialize(deserializer)?;
        let map = match picture {
            SavedPicture::Path(path) => Map::at_path(path.into_owned()),
            SavedPicture::Pixels { width, texels } => {
                let pixels = Pixels::new(width, texels.into_owned());
                Map::new(pixels.ok_or_else(|| de::Error::custom("a map's texels do not make whole rows"))?)
            }
        };
        Ok(map.with_sampling(Sampling { scale: scale.into(), offset: offset.into(), wrap }))
    }
}
