// Finding the two nearest descriptors of the same Laplacian sign, by brute force. A work-group takes one query.

typedef struct {
    float nearest, second;  // These are squared distances.
    int index;
} Nearest;

INLINE Nearest merged(Nearest a, Nearest b) {
    bool swap = b.nearest < a.nearest || (b.nearest == a.nearest && b.index < a.index);
    Nearest best = swap ? b : a;
    best.second = MIN(best.second, swap ? a.nearest : b.nearest);
    return best;
}

// Descriptors are `parts` times 16 values long. The `candidates` follow the queries in both arrays.
kernel void nearest_two(global const float16 *descriptors, global const int *signs, int parts, int candidates,
                        global Nearest *results) {
    local Nearest shares[MAX_GROUP_SIZE];
    int query = get_group_id(0), first = get_num_groups(0);
    Nearest best = {MAXFLOAT, MAXFLOAT, -1};
    for (int i = get_local_id(0); i < candidates; i += get_local_size(0)) {
        if (signs[first + i] != signs[query]) continue;
        float16 squares = 0.0f;
        for (int part = 0; part < parts; part++) {
            float16 gap = descriptors[query * parts + part] - descriptors[(first + i) * parts + part];
            squares += gap * gap;
        }
        float8 eight = squares.lo + squares.hi;
        float4 four = eight.lo + eight.hi;
        Nearest one = {(four.x + four.z) + (four.y + four.w), MAXFLOAT, i};
        if (one.nearest < best.second) best = merged(best, one);
    }
    shares[get_local_id(0)] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0) return;
    for (int i = 1; i < get_local_size(0); i++) best = merged(best, shares[i]);
    results[query] = best;
}
