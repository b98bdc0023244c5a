// Decodes a texture bake of Undula's, as a Custom Function node named UndulaVat in Unity's Shader Graph.
// Import both textures as plain data: sRGB off, no compression, no mipmaps, no resizing. Pass them as Bare Texture 2D.
// Unity counts V and rows from the bottom and mirrors X; for an engine that does neither, define UNDULA_VAT_PLAIN.
#ifndef UNDULA_VAT_INCLUDED
#define UNDULA_VAT_INCLUDED

float3 undula_vat_texel(Texture2D picture, int2 texel, int block, int blocks, int rows) {
    int row = texel.y + block * rows;
#ifndef UNDULA_VAT_PLAIN
    row = blocks * rows - 1 - row;
#endif
    return picture.Load(int3(texel.x, row, 0)).rgb;
}

// From 0 to 1 within the bake's box. A frame has a block of high bytes, then one of low bytes.
float3 undula_vat_level(Texture2D positions, int2 texel, int frame, int frames, int rows) {
    float3 high = undula_vat_texel(positions, texel, 2 * frame, 2 * frames, rows);
    float3 low = undula_vat_texel(positions, texel, 2 * frame + 1, 2 * frames, rows);
    return (round(high * 255.0) * 256.0 + round(low * 255.0)) / 65535.0;
}

// Address is the mesh's UV set that the JSON names; Min to Loops are the JSON's numbers. Results are in object space.
void UndulaVat_float(Texture2D Positions, Texture2D Normals, float2 Address, float Time, float3 Min, float3 Max,
    float Duration, float Frames, float Width, float Rows, bool Loops, out float3 OutPosition, out float3 OutNormal) {
    float3 flip = float3(1.0, 1.0, 1.0);
#ifndef UNDULA_VAT_PLAIN
    Address.y = 1.0 - Address.y;
    flip.x = -1.0;
#endif
    int frames = int(Frames), rows = int(Rows);
    float place = Loops ? frac(Time / Duration) * Frames : saturate(Time / Duration) * (Frames - 1.0);
    int from = min(int(place), frames - 1);
    int to = from + 1 < frames ? from + 1 : 0;
    float blend = place - float(from);
    int2 texel = int2(Address * float2(Width, Rows));
    float3 first = undula_vat_level(Positions, texel, from, frames, rows);
    OutPosition = lerp(Min, Max, lerp(first, undula_vat_level(Positions, texel, to, frames, rows), blend)) * flip;
    float3 before = undula_vat_texel(Normals, texel, from, frames, rows);
    OutNormal = normalize(lerp(before, undula_vat_texel(Normals, texel, to, frames, rows), blend) * 2.0 - 1.0) * flip;
}

#endif
