//! The materials that are drawn in place of the game's. Entities that ask for the same share one, and so their draws.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock, Weak};

use bevy::asset::UntypedAssetId;
use bevy::prelude::*;
use rustc_hash::FxBuildHasher;

use super::material_types::GameMaterial;
use super::pipeline::{AnyMaterial, Variant};
use super::requests::Replacement;
use super::shader::{self, MaterialNeeds, StackShader, StackStages};
use crate::assets::WeakCache;
use crate::compat::materials::material_id;
use crate::problem::{Blocked, Cause};

/// What a derived material is made from.
#[derive(Clone)]
pub(super) enum Source {
    Game(GameMaterial),
    Plugin(Arc<dyn Replacement>),
}

impl Source {
    /// The game's asset that it follows.
    pub(super) fn asset(&self) -> Option<UntypedAssetId> {
        match self {
            Source::Game(material) => Some(material.id),
            Source::Plugin(replacement) => replacement.source().map(AssetId::untyped),
        }
    }

    /// The material as it is now; `None` unless its asset has loaded.
    pub(super) fn read(&self, world: &World) -> Option<Box<dyn AnyMaterial>> {
        match self {
            Source::Game(material) => material.read(world),
            Source::Plugin(replacement) => match replacement.source() {
                Some(id) => Some(replacement.material(Some(world.resource::<Assets<StandardMaterial>>().get(id)?))),
                None => Some(replacement.material(None)),
            },
        }
    }
}

pub(super) struct DerivedMaterial {
    pub(super) id: UntypedAssetId,
    pub(super) source: Source,
    pub(super) variant: Variant,
    pub(super) shaders: StackStages,
    /// A digest of what its pipelines depend on.
    pub(super) pipeline_digest: u64,
    /// Set if the render world cannot bind it.
    pub(super) failure: OnceLock<Cause>,
}

/// All that an entity asks of its derived material.
pub(super) struct Wanted<'a> {
    pub(super) source: Source,
    pub(super) stack: Option<(&'a StackShader, MaterialNeeds)>,
    pub(super) keeps_tag: bool,
    pub(super) vertices_read_texture: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    asset: Option<UntypedAssetId>,
    replacement: Option<u64>,
    stack: Option<(u64, MaterialNeeds)>,
    keeps_tag: bool,
    vertices_read_texture: bool,
}

#[derive(Resource, Default)]
pub(super) struct DerivedMaterials {
    known: WeakCache<Key, DerivedMaterial>,
    count: u64,
    /// Those that the render world has yet to hear of.
    pub(super) new: Vec<Weak<DerivedMaterial>>,
}

/// The derived material that `entity` wants. It is made if no other entity has it.
pub(super) fn get(world: &mut World, entity: Entity, wanted: Wanted) -> Result<Arc<DerivedMaterial>, Blocked> {
    let Wanted { source, stack, keeps_tag, vertices_read_texture } = wanted;
    let replacement = if let Source::Plugin(replacement) = &source { Some(replacement) } else { None };
    let key = Key {
        asset: source.asset(),
        replacement: replacement.map(|replacement| replacement.digest()),
        stack: stack.map(|(stack, needs)| (stack.digest, needs)),
        keeps_tag,
        vertices_read_texture,
    };
    if let Some(known) = world.resource::<DerivedMaterials>().known.get(&key) {
        return known.failure.get().map_or(Ok(known.clone()), |cause| Err(Blocked::By(entity, cause.clone())));
    }

    let missing = |asset| Blocked::missing(world.resource(), entity, asset);
    let material = source.read(world).ok_or_else(|| source.asset().map_or(Blocked::Loading, missing))?;
    let shaders = shader::stages(world, entity, material.shaders(), stack)?;
    let mut variant = Variant {
        has_appearance: replacement.is_some(),
        casts_no_shadow: replacement.is_some_and(|replacement| !replacement.casts_shadows()),
        keeps_tag,
        vertices_read_texture,
        ..default()
    };
    if let Some((stack, needs)) = stack {
        let can_shade = shaders.passes.main.fragment_reads_stack;
        variant.planes = Some(stack.wgsl.planes);
        variant.shades = can_shade && stack.program.shades();
        variant.discards = can_shade && stack.program.discards();
        variant.blends = can_shade && needs.blends;
        variant.two_sided = needs.two_sided;
    }
    let pipeline_digest = FxBuildHasher.hash_one((material.pipeline_digest(), variant, &shaders));

    let mut materials = world.resource_mut::<DerivedMaterials>();
    materials.count += 1;
    let id = material_id(materials.count);
    let derived = DerivedMaterial { id, source, variant, shaders, pipeline_digest, failure: OnceLock::new() };
    let derived = materials.known.insert(key, derived);
    materials.new.push(Arc::downgrade(&derived));
    Ok(derived)
}
