//! The parameters that `lens.wesl` reads. Each line of four numbers there is a row of a struct here.

use bevy::math::Affine3A;
use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use undula::liquid::{Glass, Liquid, Plane, Vessel};

use super::lens::GpuLens;
use crate::liquid::look::{rgb, ripple_height, wrapped_time};
use crate::liquid::state::LiquidState;
use crate::params::MapSlot;

/// Farther than any point of a vessel, for a plane that is not there.
const FAR: f32 = 1e9;
const GLASS_IOR: f32 = 1.5;
/// Unset foam is the liquid's colour mixed with this much white.
const FOAM_WHITENESS: f32 = 0.68;
/// The head on beer, as a share of the vessel's width.
const BEER_HEAD: f32 = 0.24;

/// What a glass takes from the model's own material, where that transmits light.
#[derive(Clone, Copy)]
pub(in crate::liquid) struct OwnGlass {
    ior: f32,
    roughness: f32,
}

impl OwnGlass {
    pub(in crate::liquid) fn of(material: Option<&StandardMaterial>) -> Self {
        match material.filter(|material| material.specular_transmission > 0.0) {
            Some(own) => OwnGlass { ior: own.ior.max(1.0), roughness: own.perceptual_roughness },
            None => OwnGlass { ior: GLASS_IOR, roughness: 0.0 },
        }
    }

    pub(in crate::liquid) fn roughness(self, glass: &Glass) -> f32 {
        glass.roughness.unwrap_or(self.roughness)
    }
}

/// What changes as a vessel moves. Positions are measured from the object's origin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::liquid) struct ClearMotion {
    frame: [[f32; 4]; 3],

    surface: [f32; 4],

    ripple: f32,
    foam: f32,
    time: f32,
    look_slot: f32,

    liquid_width: f32,
    width: f32,
    size: f32,
    thickness: f32,

    up: Vec3,
    has_waves: f32,

    splash: [f32; 4],

    waves: [[f32; 4]; 5],
}

/// A plane as the row whose dot product with a point, followed by 1, is that point's height.
fn row_of(plane: Plane) -> [f32; 4] {
    plane.normal.extend(-plane.level).into()
}

impl ClearMotion {
    pub(in crate::liquid) fn new(
        lens: &GpuLens,
        world_from_object: Affine3A,
        liquid: Option<(&LiquidState, &Vessel)>,
        up: Vec3,
        look_slot: u32,
    ) -> Self {
        let origin = Vec3::from(world_from_object.translation);
        let matrix = Mat3::from(world_from_object.matrix3);
        let inverse = matrix.inverse();
        let sides =
            lens.bounds.extent() * Vec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
        let scale = matrix.determinant().abs().cbrt();
        let width = (lens.width * scale).min(sides.max_element());
        let mut motion = ClearMotion {
            frame: [0, 1, 2].map(|axis| inverse.row(axis).extend(origin[axis]).into()),
            surface: up.extend(FAR).into(),
            look_slot: look_slot as f32,
            liquid_width: width,
            width,
            size: sides.length(),
            thickness: lens.thickness * scale,
            up,
            ..ClearMotion::zeroed()
        };
        if let Some((state, vessel)) = liquid {
            let plane = state.cutting_plane(vessel);
            let waves = state.waves(vessel);
            let (impact, force) = state.splash();
            motion.surface = plane.normal.extend(plane.height_of(origin)).into();
            motion.ripple = ripple_height(state);
            motion.foam = state.foam();
            motion.time = wrapped_time(state);
            motion.liquid_width = vessel.sides(world_from_object).min_element();
            motion.has_waves = f32::from(waves != default());
            motion.splash = (impact - origin).extend(force).into();
            let linear = waves.linear.extend(0.0).extend(0.0);
            motion.waves = [waves.across[0], waves.across[1], waves.quadratic, waves.cubic, linear].map(Into::into);
        }
        motion
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::liquid) struct ClearLook {
    grid: [[f32; 4]; 3],

    mouth: [f32; 4],

    tint: [f32; 4],

    glass_ior: f32,
    roughness: f32,
    field_width: f32,
    glass_texture: f32,

    color: Vec3,
    density: f32,

    top: Vec3,
    clarity: f32,

    foam: Vec3,
    head: f32,

    liquid_ior: f32,
    glow: f32,
    fizz: f32,
    liquid_texture: f32,

    center: Vec3,
    has_own_normals: f32,

    axis: Vec3,
    is_skin: f32,
}

/// Its first row, or a negative number for none.
fn slot_of(map: Option<&MapSlot>) -> f32 {
    map.map_or(-1.0, |map| map.first_row() as f32)
}

impl ClearLook {
    /// With neither glass nor liquid.
    pub(in crate::liquid) fn new(lens: &GpuLens) -> Self {
        let grid = Mat4::from(lens.grid_from_object);
        ClearLook {
            grid: [0, 1, 2].map(|axis| grid.row(axis).into()),
            mouth: row_of(lens.mouth.unwrap_or(Plane { normal: Vec3::Y, level: FAR })),
            glass_ior: 1.0,
            field_width: lens.width,
            is_skin: f32::from(lens.is_skin),
            has_own_normals: f32::from(lens.has_own_normals),
            glass_texture: slot_of(None),
            liquid_ior: 1.0,
            liquid_texture: slot_of(None),
            ..ClearLook::zeroed()
        }
    }

    pub(in crate::liquid) fn set_glass(&mut self, glass: &Glass, own: OwnGlass, texture: Option<&MapSlot>) {
        self.tint = glass.color.0;
        self.glass_ior = glass.ior.unwrap_or(own.ior);
        self.roughness = own.roughness(glass);
        self.glass_texture = slot_of(texture);
    }

    pub(in crate::liquid) fn set_liquid(
        &mut self,
        liquid: &Liquid,
        clarity: f32,
        state: &LiquidState,
        vessel: &Vessel,
        texture: Option<&MapSlot>,
    ) {
        let sides = vessel.sides(Affine3A::IDENTITY);
        self.color = rgb(state.color());
        self.density = liquid.density;
        self.top = liquid.top_color.map_or(self.color, rgb);
        self.clarity = clarity;
        self.foam = liquid.foam_color.map_or(self.color.lerp(Vec3::ONE, FOAM_WHITENESS), rgb);
        // A little fizz leaves no head, and a last sip has none.
        let head = (BEER_HEAD * liquid.fizz * liquid.fizz).min(0.4 * state.fill() * sides.z / sides.min_element());
        self.head = liquid.foam_width.map_or(head, |length| length / sides.min_element());
        self.liquid_ior = liquid.ior;
        self.glow = liquid.glow;
        self.fizz = liquid.fizz;
        self.liquid_texture = slot_of(texture);
        self.center = vessel.bounds().center();
        self.axis = vessel.up() / sides.z;
    }
}
