// A stream for each engine, with events between them.
__global__ void transform(float* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = values[i];
  for (int round = 0; round < 16; ++round) x = 0.5f * x * x - 0.75f;
  values[i] += x;
}

int main(int, char** argv) {
  const int n = atoi(argv[1]);
  float *host, *device;
  cudaHostAlloc(&host, 4 * n, cudaHostAllocDefault);
  cudaMalloc(&device, 4 * n);
  fread(host, 4, n, fopen("in.bin", "rb"));
  cudaStream_t there, work, back;
  for (cudaStream_t* stream : {&there, &work, &back}) cudaStreamCreate(stream);
  cudaEvent_t event;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  const auto then = [&](cudaStream_t first, cudaStream_t second) {
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
  };
  for (int c = 0; c < 4; ++c) {
    const int first = n * c / 4, count = n * (c + 1) / 4 - first;
    cudaMemcpyAsync(device + first, host + first, 4 * count, cudaMemcpyHostToDevice, there);
    then(there, work);
    transform<<<(count + 127) / 128, 128, 0, work>>>(device + first, count);
    then(work, back);
    cudaMemcpyAsync(host + first, device + first, 4 * count, cudaMemcpyDeviceToHost, back);
  }
  cudaStreamSynchronize(back);
  fwrite(host, 4, n, fopen("out.bin", "wb"));
}
