// Decodes a texture bake of Undula's, in a vertex shader of GLSL 3.30 or ES 3.00.
// Load both textures as plain data: not sRGB, not compressed, not resized, and with their first row at V = 0.

// The numbers of these names in the bake's JSON.
struct UndulaVat {
    vec3 min;
    vec3 max;
    float duration;
    int frames;
    int width;
    int rows;
    bool loops;
};

// From 0 to 1 within the bake's box. A frame has a block of high bytes, then one of low bytes.
vec3 undula_vat_level(sampler2D positions, UndulaVat vat, ivec2 texel, int frame) {
    vec3 high = texelFetch(positions, texel + ivec2(0, 2 * frame * vat.rows), 0).rgb;
    vec3 low = texelFetch(positions, texel + ivec2(0, (2 * frame + 1) * vat.rows), 0).rgb;
    return (round(high * 255.0) * 256.0 + round(low * 255.0)) / 65535.0;
}

// `address` is the mesh's UV set that the JSON names. The results replace the vertex's position and normal.
void undula_vat(sampler2D positions, sampler2D normals, UndulaVat vat, vec2 address, float time,
    out vec3 position, out vec3 normal) {
    float share = time / vat.duration;
    float place = vat.loops ? fract(share) * float(vat.frames) : clamp(share, 0.0, 1.0) * float(vat.frames - 1);
    int from = min(int(place), vat.frames - 1);
    int to = (from + 1) % vat.frames;
    float blend = place - float(from);
    ivec2 texel = ivec2(address * vec2(vat.width, vat.rows));
    vec3 level = mix(undula_vat_level(positions, vat, texel, from), undula_vat_level(positions, vat, texel, to), blend);
    position = mix(vat.min, vat.max, level);
    vec3 before = texelFetch(normals, texel + ivec2(0, from * vat.rows), 0).rgb;
    vec3 after = texelFetch(normals, texel + ivec2(0, to * vat.rows), 0).rgb;
    normal = normalize(mix(before, after, blend) * 2.0 - 1.0);
}
