//! A scene's shape at one time, worked out on the CPU.

use std::sync::Arc;

use glam::{Affine3A, Vec4};
use undula::liquid::{Contents, Vessel};
use undula::mesh::{Mesh, Surface};
use undula::param::Rgba;
use undula::{Blending, Clock, Deformed, Instance, Mount, Placement, Program, Stack, Vertices};

use crate::model::{Alpha, Material, Part, Pose};
use crate::scene::{Object, Simulation};
use crate::{Error, Scene};

/// Meshes in world space, with normals.
#[derive(Debug, Default)]
pub struct Bake {
    /// One for each part of each object.
    pub parts: Vec<BakedPart>,
    /// What a mesh cannot carry, in words.
    pub left_out: Vec<Error>,
}

/// One mesh of a [`Bake`].
#[derive(Debug)]
pub struct BakedPart {
    /// Its object's name.
    pub name: String,
    /// Its vertices, with no skin or morphs left.
    pub mesh: Mesh,
    /// How it looks.
    pub material: Material,
    /// The originals of the vertices that were added to give it sharp normals.
    pub(crate) copied: Arc<[u32]>,
}

/// Applies animation, skins, morphs and effects at `time` seconds, to the object named `only` or to all.
pub fn bake(scene: &Scene, time: f64, only: Option<&str>) -> Result<Bake, Error> {
    let chosen =
        only.map(|name| scene.find(name)).transpose()?.map_or(0..scene.objects.len(), |index| index..index + 1);
    let mut baked = Bake::default();
    let contents = Simulation::default().at(scene, time);
    for index in chosen {
        let object = &scene.objects[index];
        let baker = Baker { object, stack: scene.stack(index, time), pose: object.pose(time), time };
        let (liquid, glass) = (object.liquid(time), object.glass(time));
        let (mut parts, mut left_out) = if liquid.is_some() && glass.is_none() {
            Default::default()
        } else {
            baker.bake().map_err(|cause| scene.error_in(index, cause))?
        };
        if let Some(glass) = glass.filter(|glass| glass.replaces_material()) {
            parts.iter_mut().for_each(|part| {
                part.material =
                    Material { color: glass.color, roughness: 0.05, alpha: Alpha::Blend, ..Material::default() }
            });
            left_out.push("the look of glass; it gets a plain see-through material");
        }
        if object.mirror(time).is_some_and(|mirror| mirror.reflects()) {
            left_out.push("a mirror's reflection; it keeps its own material");
        }
        if let Some(vessel) = object.vessel.as_deref().filter(|_| liquid.is_some()) {
            parts.splice(..0, liquid_parts(&object.name, vessel, &contents[index]));
        }
        baked.parts.extend(parts);
        baked
            .left_out
            .extend(left_out.into_iter().map(|what| scene.error_in(index, format!("a bake cannot carry {what}"))));
    }
    Ok(baked)
}

/// The liquid in a vessel and in the air, as far as there is any. Each is a closed mesh.
fn liquid_parts(name: &str, vessel: &Vessel, contents: &Contents) -> impl Iterator<Item = BakedPart> {
    let mut body = contents.body(vessel);
    let copied = body.compute_normals().into();
    // In the vertices, where every format that has colours can carry it.
    body.colors = vec![contents.color().0.into(); body.positions.len()];
    let wet = Material { roughness: 0.1, ..Material::default() };
    let body = BakedPart { name: format!("{name} liquid"), mesh: body, material: wet.clone(), copied };
    let stream = BakedPart {
        name: format!("{name} stream"),
        mesh: contents.stream.mesh(),
        material: wet,
        copied: Arc::default(),
    };
    [body, stream].into_iter().filter(|part| !part.mesh.triangles.is_empty())
}

struct Baker<'a> {
    object: &'a Object,
    stack: Stack,
    pose: Pose,
    time: f64,
}

impl Baker<'_> {
    fn bake(&self) -> Result<(Vec<BakedPart>, Vec<&'static str>), undula::Error> {
        let parts = &self.object.model.parts;
        let mut programs = std::collections::HashMap::new();
        let instances = parts.iter().map(|part| self.instance(part, &mut programs)).collect::<Result<Vec<_>, _>>()?;
        let program = instances[0].program();
        if program.reads_uvs() && parts.iter().any(|part| part.mesh.uvs.is_empty()) {
            return Err(undula::Error::NoUvs);
        }
        let mut surfaces = if program.reads_surface() { self.surfaces(&instances[0])? } else { Vec::new() }.into_iter();
        let baked = parts
            .iter()
            .zip(&instances)
            .map(|(part, instance)| self.part(part, instance, surfaces.next()))
            .collect::<Result<Vec<_>, _>>()?;
        let losses = [
            (program.discards(), "discarded pixels exactly; all triangles are kept"),
            (program.glows(), "an effect's glow"),
            (
                program.shades() && baked.iter().any(|part| part.material.texture.is_some()),
                "an effect's colours over a texture; the texture is kept",
            ),
        ];
        Ok((baked, losses.into_iter().filter(|loss| loss.0).map(|loss| loss.1).collect()))
    }

    fn instance(
        &self,
        part: &Part,
        programs: &mut std::collections::HashMap<Mount, Arc<Program>>,
    ) -> Result<Instance, undula::Error> {
        let placement = Placement {
            bounds: self.object.bounds,
            world_from_object: self.object.transform(self.time),
            object_from_mesh: self.pose.transforms[part.node],
        };
        let mount = if part.skin.is_some() { Mount::Skinned } else { placement.rigid_mount() };
        let mut instance = Instance::new(
            programs.entry(mount).or_insert_with(|| Arc::new(Program::compile(&self.stack, mount))).clone(),
        );
        instance.update(&self.stack, &placement)?;
        instance.tick(&mut Clock::at(self.time), 0.0);
        Ok(instance)
    }

    /// Parts are joined where they touch at rest; skinned ones as they lie in their bind pose.
    fn surfaces(&self, instance: &Instance) -> Result<Vec<Surface>, undula::Error> {
        let (model, rest) = (&self.object.model, self.object.model.pose(None, 0.0));
        let placed = |part: &Part| if part.skin.is_some() { Affine3A::IDENTITY } else { rest.transforms[part.node] };
        let parts: Vec<_> = model
            .parts
            .iter()
            .map(|part| undula::mesh::Part { mesh: &part.mesh, object_from_mesh: placed(part) })
            .collect();
        Surface::of_parts(&parts, &instance.vertex_maps())
    }

    fn part(&self, part: &Part, instance: &Instance, surface: Option<Surface>) -> Result<BakedPart, undula::Error> {
        let (weights, world_from_object) = (&self.pose.nodes[part.node].weights, self.object.transform(self.time));
        let mut rest = Mesh::clone(&part.mesh);
        rest.apply_morphs(weights);
        let surface = surface.map(|surface| surface.morphed(weights));
        let skin: Vec<Affine3A> = self
            .object
            .model
            .skin_matrices(part, &self.pose)
            .into_iter()
            .flatten()
            .map(|matrix| world_from_object * matrix)
            .collect();

        let mut material = self.object.material(part, self.time);
        let needs = self.stack.needs();
        material.double_sided |= needs.two_sided;
        let bakes_colors = (instance.program().shades() || instance.program().discards()) && material.texture.is_none();
        if bakes_colors {
            // The effects see the material's colour, so the vertices take it over.
            let color = Vec4::from(std::mem::replace(&mut material.color, Rgba::WHITE).0);
            rest.colors.resize(rest.positions.len(), Vec4::ONE);
            rest.colors.iter_mut().for_each(|vertex| *vertex *= color);
        }

        let (mut positions, mut normals, mut tangents, mut colors) =
            (rest.positions.clone(), rest.normals.clone(), rest.tangents.clone(), rest.colors.clone());
        let out = Deformed {
            positions: &mut positions,
            normals: Some(&mut normals),
            tangents: (!tangents.is_empty()).then_some(&mut tangents),
            colors: bakes_colors.then_some(&mut colors),
        };
        instance.deform(&Vertices { skin: &skin, surface: surface.as_ref(), ..rest.vertices() }, out)?;
        if needs.blending != Blending::Never && colors.iter().any(|color| color.w < 1.0) {
            material.alpha = Alpha::Blend;
        } else if bakes_colors && instance.program().discards() && material.alpha == Alpha::Opaque {
            material.alpha = Alpha::Mask(0.5);
        }
        let mut mesh = Mesh { positions, normals, tangents, colors, influences: Vec::new(), ..rest };
        mesh.validate()?;
        if skin.first().copied().unwrap_or(world_from_object * self.pose.transforms[part.node]).matrix3.determinant()
            < 0.0
        {
            mesh.flip_winding();
        }
        Ok(BakedPart { name: self.object.name.clone(), mesh, material, copied: part.copied.clone() })
    }
}
