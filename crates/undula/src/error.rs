use crate::param::ParamError;

/// Why a stack cannot be applied to a mesh.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A parameter is not usable.
    #[error("{effect}: {cause}")]
    Param {
        /// The effect that has it.
        effect: &'static str,
        /// What is wrong with it.
        cause: ParamError,
    },
    /// A transform, a mover or the object's bounds hold NaN or infinity.
    #[error("the object's transform, its size or a mover is not finite")]
    NotFinite,
    /// The stack has other effects, choices or maps than the program was compiled for.
    #[error("the stack's shape has changed; compile it again")]
    ShapeChanged,
    /// A buffer that the effects read or write is missing or of the wrong length.
    #[error("expected {expected} {buffer}, one for each vertex, but got {found}")]
    BufferLength {
        /// What the buffer holds.
        buffer: &'static str,
        /// The number of vertices.
        expected: usize,
        /// The buffer's length.
        found: usize,
    },
    /// A map cannot be laid on the mesh.
    #[error("an effect has a map, but the mesh has no UVs; unwrap the mesh or leave the map unset")]
    NoUvs,
    /// A mask cannot be read from the mesh.
    #[error("a mask reads vertex colours, but the mesh has none; paint them or use another mask")]
    NoColors,
    /// The stack starts with a mask.
    #[error("`{0}` limits the effect before it, but there is none; put it after an effect")]
    LoneMask(&'static str),
    /// A name in `parts` or `except` is that of no part.
    #[error("no part goes by the name `{pattern}`; {names}")]
    NoSuchPart {
        /// The name, perhaps with `*`.
        pattern: String,
        /// The names that the object has, in words.
        names: String,
    },
    /// An effect's `except` takes away all that its `parts` has chosen.
    #[error("`except` leaves an effect no part to act on")]
    NoPartLeft,
    /// A triangle names a vertex that does not exist.
    #[error("a triangle uses vertex {index}, but there are only {count} vertices")]
    IndexOutOfRange {
        /// The vertex named.
        index: u32,
        /// The number of vertices.
        count: usize,
    },
    /// A position holds NaN or infinity.
    #[error("the position of vertex {0} is not finite")]
    VertexNotFinite(usize),
    /// The mesh has no inside and no bowl.
    #[error(
        "it can hold no liquid: it is neither closed nor a bowl, or is flat; close its holes, leaving at most the mouth"
    )]
    HoldsNothing,
    /// The mesh lacks the kind of space that the liquid's `cavity` asks for.
    #[error("it has no space of the kind that `cavity` names; leave `cavity` at auto")]
    NoSuchCavity,
    /// The liquid's `wall` is as thick as the vessel.
    #[error("a wall of {0} leaves no room for liquid; lower `wall`")]
    WallTooThick(f32),
    /// A mirror's mesh does not lie in one plane.
    #[error(
        "a mirror must be flat, but its mesh lies up to {percent:.1}% of its size off its plane; use a plane or a thin slab, or pick its pane with `parts`"
    )]
    NotFlat {
        /// How far it strays, as a percentage of its size.
        percent: f32,
    },
    /// A mirror's mesh has no triangle with an area.
    #[error("a mirror needs a mesh with a surface, but this has no triangles or only degenerate ones")]
    NoArea,
    /// Subdivision would pass [`MAX_TRIANGLES`](crate::mesh::MAX_TRIANGLES).
    #[error("edges of at most {max_edge} would take more than {limit} triangles; raise max_edge")]
    TooManyTriangles {
        /// The edge length asked for.
        max_edge: f32,
        /// The most triangles allowed.
        limit: usize,
    },
}

/// Checks that a per-vertex buffer is whole.
pub(crate) fn check_length(buffer: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected { Ok(()) } else { Err(Error::BufferLength { buffer, expected, found }) }
}
