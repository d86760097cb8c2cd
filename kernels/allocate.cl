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

// Finds the greatest depth, within the range or not, in each square of eight pixels. The planes are padded with zeros.
INLINE void find_farthest(global const float2 *samples, int stride, Camera camera, global float *farthest) {
    int columns = (camera.width + 7) / 8, count = columns * ((camera.height + 7) / 8);
    int share = (count + get_global_size(0) - 1) / get_global_size(0), first = share * get_global_id(0);
    for (int square = first; square < min(first + share, count); square++) {
        global const float2 *corner = samples + 8 * (square / columns * stride + square % columns);
        float8 most = 0.0f;
        for (int row = 0; row < 8; row++) {
            float8 depths = fabs(vload16(0, (global const float *)(corner + row * stride)).even);
            most = MAX(depths, most);
        }
        float4 four = MAX(most.lo, most.hi);
        farthest[square] = MAX(MAX(four.x, four.y), MAX(four.z, four.w));
    }
}

// Requests the blocks in the band around every `spacing`-th pixel's depth. It also fills `farthest`, to save a launch.
kernel void request_blocks(global const float2 *samples, int stride, Camera camera, Sensor sensor,
                           Pose world_from_camera, Grid grid, global const int4 *table, int spacing, int phase,
                           int4 home, int room, global int *requests, global int *wanted, global Counters *counters,
                           global float *farthest) {
    find_farthest(samples, stride, camera, farthest);
    int row_items = (camera.width + spacing * LANES - 1) / (spacing * LANES), item = get_global_id(0);
    if (item == 0) counters->visible = 0;
    int y = item / row_items * spacing;
    if (y >= camera.height) return;
    y = min(y + phase / spacing, camera.height - 1);
    vint x = (item % row_items * LANES + IOTA) * spacing, is_ray = x < camera.width;
    x = MIN(x + phase % spacing, camera.width - 1);
    vfloat z, colour;
    gather_pair(samples + y * stride, x, &z, &colour);
    z = AS_FLOAT(AS_INT(z) & SAMPLE_DEPTH_BITS);
    is_ray = is_ray && z > 0.0f && z <= sensor.max_m;
    z = is_ray ? z : 0.0f;

    Vec ray = vec_turn(world_from_camera, vec_ray_through(camera, TO_FLOAT(x), (float)y));
    float3 origin = origin_of(world_from_camera) / grid.voxel_m + 0.5f;
    Vec surface = vec_along(vec(origin.x, origin.y, origin.z), ray, z * (1.0f / grid.voxel_m));
    vfloat band = TRUNCATION_VOXELS(grid, sensor, z);
    vint steps = TO_INT(band * 0.5f) + 1, nowhere = INT_MAX;
    Vec step = vec_scale(ray, rsqrt(vec_dot(ray, ray)) * band / TO_FLOAT(steps));
    Whole before = {nowhere, nowhere, nowhere};
    int last = NO_REQUEST;
    for (vint i = -steps; ANY(is_ray); i += 1, is_ray = is_ray && i <= steps) {
        Whole voxel = whole_below(vec_along(surface, step, TO_FLOAT(i))), block = {voxel.x >> 3, voxel.y >> 3, voxel.z >> 3};
        vint asks = is_ray && (block.x != before.x || block.y != before.y || block.z != before.z);
        while (ANY(asks)) {
            int3 one = one_of(block, asks);
            request_block(one, &last, grid, table, home, room, requests, wanted, counters);
            asks = asks && !equals(block, one);
        }
        before = block;
    }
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
