//! Runs compute shaders beside Bevy, to read numbers that a picture would round.

use bevy::core_pipeline::prepass::ViewPrepassTextures;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BufferUsages};

use crate::harness::{SIDE, Studio};

impl Studio {
    pub fn device(&self) -> wgpu::Device {
        self.world().resource::<RenderDevice>().wgpu_device().clone()
    }

    pub fn storage(&self, rows: &[[f32; 4]]) -> wgpu::Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        self.device().create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(rows),
            usage,
        })
    }

    /// Runs `main` `count` times. Binding 0 is the result, of `width` rows for each run; `inputs` follow.
    pub fn compute(&self, source: &str, count: usize, width: usize, inputs: &[BindingResource]) -> Vec<Vec4> {
        let (device, queue) = (self.device(), self.world().resource::<RenderQueue>());
        let source = format!("@group(0) @binding(0) var<storage, read_write> result: array<vec4<f32>>;\n{source}");
        let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: Some("main"),
            compilation_options: default(),
            cache: None,
        });
        let result = self.storage(&vec![[f32::NAN; 4]; count * width]);
        let resources = [result.as_entire_binding()].into_iter().chain(inputs.iter().cloned());
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let mut encoder = device.create_command_encoder(&default());
        let mut pass = encoder.begin_compute_pass(&default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(count as u32, 1, 1);
        drop(pass);
        queue.submit([encoder.finish()]);
        if let Some(error) = bevy::tasks::block_on(scope.pop()) {
            panic!("{error}");
        }
        let (sender, receiver) = std::sync::mpsc::channel();
        wgpu::util::DownloadBuffer::read_buffer(&device, queue, &result.slice(..), move |bytes| {
            sender.send(bytes.unwrap().to_vec()).unwrap()
        });
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        receiver.recv().unwrap().chunks(16).map(bytemuck::pod_read_unaligned).collect()
    }

    /// The last frame's depth prepass.
    pub fn depths(&mut self) -> Vec<f32> {
        self.prepass("texture_depth_2d", |textures| textures.depth_only_view()).iter().map(|texel| texel.x).collect()
    }

    /// The last frame's motion vectors, in pixels.
    pub fn motion(&mut self) -> Vec<Vec2> {
        self.prepass("texture_2d<f32>", |textures| textures.motion_vectors_view())
            .iter()
            .map(|texel| texel.xy() * SIDE as f32)
            .collect()
    }

    /// The last frame's normal prepass.
    pub fn normals(&mut self) -> Vec<Vec3> {
        self.prepass("texture_2d<f32>", |textures| textures.normal_view())
            .iter()
            .map(|texel| texel.xyz() * 2.0 - 1.0)
            .collect()
    }

    fn prepass(
        &mut self,
        kind: &str,
        pick: fn(&ViewPrepassTextures) -> Option<&bevy::render::render_resource::TextureView>,
    ) -> Vec<Vec4> {
        let world = self.sub_app_mut(RenderApp).world_mut();
        let view = pick(world.query::<&ViewPrepassTextures>().single(world).unwrap()).unwrap().clone();
        let source = format!(
            "@group(0) @binding(1) var source: {kind};
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
                result[id.x] = vec4(textureLoad(source, vec2(id.x % {SIDE}u, id.x / {SIDE}u), 0));
            }}"
        );
        self.compute(&source, SIDE * SIDE, 1, &[BindingResource::TextureView(&view)])
    }
}
