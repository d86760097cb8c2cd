// Adding and moving blocks. A frame gets all of the blocks that it wants or none, so that the outcome never
// depends on the order in which work-items run.

#define NO_REQUEST (-1)
// A request is a block's offset from the camera's block, in 10 bits an axis, so one 32-bit atomic can claim it.
#define REQUEST_REACH 512

// Lists a block, once, if it is missing. `requests` is a hash set as large as the table, and `wanted` the slots
// taken in it, of which there are `room` at most. `last` saves asking for the same block twice in a row.
INLINE void request_block(int3 block, int *last, Grid grid, global const int4 *table, int4 home, int room,
                          global int *requests, global int *wanted, global Counters *counters) {
    int3 offset = block - home.xyz + REQUEST_REACH;
    int request = offset.x | offset.y << 10 | offset.z << 20;
    if ((uint)(offset.x | offset.y | offset.z) >= 2 * REQUEST_REACH || request == *last) return;
    *last = request;
    if (find_block(table, grid.table_mask, block) != NO_BLOCK) return;
    // The probe is bounded, since a frame can want more blocks than the set has slots.
    for (int probe = 0, at = scramble(request) & grid.table_mask; probe < 256; probe++, at = (at + 1) & grid.table_mask) {
        int found = atomic_cmpxchg(requests + at, NO_REQUEST, request);
        if (found == NO_REQUEST) {
            int place = atomic_inc(&counters->wanted);
            if (place < room) wanted[place] = at;
        }
        if (found == NO_REQUEST || found == request) return;
    }
    atomic_max(&counters->wanted, room + 1);
}

// Requests the blocks in the band around every `spacing`-th pixel's depth.
kernel void request_blocks(global const int2 *samples, int stride, Camera camera, Sensor sensor,
                           Pose world_from_camera, Grid grid, global const int4 *table, int spacing, int phase,
                           int4 home, int room, global int *requests, global int *wanted, global Counters *counters) {
    int columns = (camera.width + spacing - 1) / spacing, item = get_global_id(0);
    if (item == 0) counters->visible = 0;
    int x = item % columns * spacing, y = item / columns * spacing;
    if (y >= camera.height) return;
    x = min(x + phase % spacing, camera.width - 1), y = min(y + phase / spacing, camera.height - 1);
    float z = as_float(samples[y * stride + x].x & SAMPLE_DEPTH_BITS);
    if (z <= 0.0f || z > sensor.max_m) return;

    float3 ray = turn(world_from_camera, ray_through(camera, x, y));
    float3 surface = (origin_of(world_from_camera) + ray * z) / grid.voxel_m + 0.5f;
    float band = TRUNCATION_VOXELS(grid, sensor, z);
    int steps = (int)(band * 0.5f) + 1;
    float3 step = ray * (rsqrt(dot(ray, ray)) * band / steps);
    int last = NO_REQUEST;
    for (int i = -steps; i <= steps; i++)
        request_block(floor_of(surface + step * (float)i) >> 3, &last, grid, table, home, room, requests, wanted, counters);
}

// Gives each wanted block the next place in the pool and clears it.
kernel void add_blocks(global int *requests, global const int *wanted, int count, int4 home, int used,
                       Grid grid, global int *table, global int4 *places, global int *extents,
                       global int *voxels, global int *colours) {
    for (int i = get_group_id(0); i < count; i += get_num_groups(0)) {
        int index = used + i;
        if (get_local_id(0) == 0) {
            int request = requests[wanted[i]];
            requests[wanted[i]] = NO_REQUEST;
            int3 block = ((int3)(request, request >> 10, request >> 20) & 1023) - REQUEST_REACH + home.xyz;
            insert_block(table, grid.table_mask, block, index);
            places[index] = (int4)(block, 0);
            extents[index] = 0;
        }
        for (int v = get_local_id(0) * LANES; v < BLOCK_VOXELS; v += get_local_size(0) * LANES) {
            STORE((vint)(0), voxels + index * BLOCK_VOXELS + v);
            STORE((vint)(0), colours + index * BLOCK_VOXELS + v);
        }
    }
}

// Enters the pool's blocks from `first` up to `end`, which the table lacks.
kernel void enter_blocks(global const int4 *places, int first, int end, Grid grid, global int *table) {
    int index = first + get_global_id(0);
    if (index < end) insert_block(table, grid.table_mask, places[index].xyz, index);
}

// Copies the listed blocks to `staging`, or back: each one's extent, voxels and colours.
kernel void stage_blocks(global const int *indices, int to_pool, global int *staging, global int *extents,
                         global int *voxels, global int *colours) {
    int index = indices[get_group_id(0)];
    global int *staged = staging + get_group_id(0) * BLOCK_WORDS;
    for (int w = get_local_id(0); w < BLOCK_WORDS; w += get_local_size(0)) {
        global int *own = w == 0 ? extents + index : (w <= BLOCK_VOXELS ? voxels : colours) + index * BLOCK_VOXELS + (w - 1) % BLOCK_VOXELS;
        if (to_pool) *own = staged[w];
        else staged[w] = *own;
    }
}

// Copies block moves[i].x over block moves[i].y. No block is both read and written.
kernel void move_blocks(global const int2 *moves, global int4 *places, global int *extents, global int *voxels,
                        global int *colours) {
    int from = moves[get_group_id(0)].x, to = moves[get_group_id(0)].y;
    if (get_local_id(0) == 0) places[to] = places[from], extents[to] = extents[from];
    for (int v = get_local_id(0); v < BLOCK_VOXELS; v += get_local_size(0)) {
        voxels[to * BLOCK_VOXELS + v] = voxels[from * BLOCK_VOXELS + v];
        colours[to * BLOCK_VOXELS + v] = colours[from * BLOCK_VOXELS + v];
    }
}
