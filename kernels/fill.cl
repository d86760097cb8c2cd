// Clears buffers. clEnqueueFillBuffer is reported to write garbage on Apple silicon.

kernel void fill(global int *words, int start, int end, int word) {
    int first = start + (int)get_global_id(0) * LANES;
    if (first <= end - LANES) {
        STORE((vint)word, words + first);
        return;
    }
    for (int i = first; i < end; i++) words[i] = word;
}
