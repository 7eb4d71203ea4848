// The data that simt/instruments/report/page.cpp puts in the page: the run's JSON, with metrics packed into lists.
// Runs saved by earlier versions, and runs that used no device, lack what is optional.

type Dim3 = [number, number, number];
type Metrics = Record<string, number>;
/** Values in the order of a list of RunData.metric_names. */
type Packed = any[];
/** An index into Detail.files, a line of that file, and some text that belongs to it. */
type CodeLine = [number, number, string];

interface Place {
  file: string;
  line: number;
}

interface Label {
  op?: string;
  module?: string;
  phase?: string;
  range?: string;
  /** Null for the host's own page faults. */
  stream?: number | null;
  start_ns?: number;
  duration_ns?: number | null;
  /** An index into RunData.callers. */
  caller?: number;
}

interface ListedLaunch extends Label {
  /** An index into RunData.kernels. */
  kernel: number;
  grid?: Dim3;
  block?: Dim3;
  timing?: string;
  host_memory_ns?: number;
  sharing_ns?: number;
  polling_ns?: number;
}

interface ListedCopy extends Label {
  kind: string;
  bytes: number;
  route?: string;
  faults?: number;
}

interface HostRecord extends Label {
  activity: string;
  call: string;
  thread?: number;
  needless?: boolean;
}

/** The sum of one line's calls. */
interface HostLine {
  activity: string;
  call: string;
  count: number;
  time_ns: number;
  needless?: number;
  caller?: number;
}

interface Migration {
  name: string;
  route: string;
  kind?: string;
  bytes: number;
  faults: number;
  returning_bytes: number;
  time_ns?: number;
}

interface Totals {
  name: string;
  launches: number;
  instructions: number;
  copies: number;
  copy_bytes: number;
  kernel_ns?: number;
  estimated_ns?: number;
  copy_ns?: number;
  host_memory_ns?: number;
  time_ns?: number;
  memory_peak_bytes?: number;
}

interface Finding extends Place {
  kind: string;
  severity: string;
  kernel: string;
  message: string;
  block?: Dim3;
  thread?: Dim3;
  count?: number;
  other?: Place;
  also?: Place[];
  cure?: string;
  ceiling?: number;
  ceiling_basis?: string;
}

interface Access extends Place {
  pc: number;
  space: string;
  kind: string;
  block: Dim3;
  warp: number;
  bytes: number;
  cost: number;
  ideal: number;
  addresses: (number | null)[];
  passes?: number[];
}

interface Branch extends Place {
  block: Dim3;
  warp: number;
  lanes: number;
  taken: number;
  executed: number;
  diverged: number;
}

interface WarpPath {
  block: Dim3;
  warp: number;
  cut: boolean;
  steps: { lanes: number; instructions: number; lines: [number, number][] }[];
}

interface SmWarp {
  scheduler: number;
  slot: number;
  block: number;
  warp: number;
  start: number;
  /** Each is a pc, then a reason and a number of cycles for each stall that came before it. */
  issues: number[][];
}

interface SmCycles {
  end: number;
  cut: boolean;
  reasons: string[];
  warps: SmWarp[];
}

interface Detail {
  kernel: string;
  launch: number;
  grid: Dim3;
  block: Dim3;
  finished: boolean;
  files: string[];
  source: CodeLine[];
  ptx: CodeLine[];
  lowered: CodeLine[];
  accesses: Access[];
  branches: Branch[];
  paths: WarpPath[];
  sm?: SmCycles;
  /** Resident warps from each value on, as one resource changes. */
  occupancy: Record<string, { now: number; most: number; warps: [number, number][] }>;
  left_out: string[];
}

interface Training {
  losses: (number | null)[];
  model?: string;
  data?: string;
  backend?: string;
  optimizer?: string;
  size?: string;
  precision?: string;
  batch?: number;
  lr?: number;
  steps?: number;
  parameters?: number;
  test_accuracy?: number | null;
}

/** docs/report.md describes a step. */
interface StepWork {
  launches: number;
  instructions: number;
  arithmetic: string;
  flops: number;
  time_ns?: number;
  overhead_ns?: number;
  percent_of_peak?: number;
  dram_bytes?: number;
  l2_bytes?: number;
}

interface StepGroup extends StepWork {
  name: string;
  ns_by_phase?: Record<string, number>;
  instructions_by_phase?: Record<string, number>;
}

interface MemoryStretch {
  end_launch: number;
  end_ns?: number;
  phase: string;
  /** In the order of StepMemory.contents. */
  bytes: number[];
}

interface LiveBlocks {
  contents: string;
  module: string;
  op: string;
  count: number;
  bytes: number;
}

interface StepMemory {
  contents: string[];
  peak_bytes: number;
  peak: MemoryStretch & { module: string; op: string };
  at_peak: LiveBlocks[];
  over_time: MemoryStretch[];
}

interface Step extends StepWork {
  number: number;
  steps: number;
  peak_flops_per_s: Record<string, number>;
  modules: StepGroup[];
  layers: StepGroup[];
  ops: StepGroup[];
  memory?: StepMemory;
}

/** Of a kernel or a line. */
interface Costs {
  instructions: number;
  /** The mean for an instruction. */
  activeLanes: number;
  /** Summed over instructions. */
  idleLanes: number;
  warpCycles: number;
  stalledCycles: number;
  stalls: Record<string, number>;
  sectors: number;
  sectorsPerRequest: number;
  idealPerRequest: number;
  localSectors: number;
  wavefronts: number;
  passesPerAccess: number;
  conflicts: number;
}

/** Bytes, but for l1Busy, a percentage. */
type Memory = Record<'l1Read' | 'l1Written' | 'sharedRead' | 'sharedWritten' | 'local' | 'l2' | 'l1Busy', number>;

/** Rates are per nanosecond. */
interface Roofline {
  work: string;
  unit: string;
  peak: number;
  level: string;
  bandwidth: number;
  /** What the heaviest kernel's work, and its bytes, would take at their peaks. */
  workTime: number;
  levelTime: number;
  /** So many of the heaviest kernels. */
  considered: number;
  /** `kernel` is an index into RunData.kernels, and `percent` is of the roof above the point. */
  points: { kernel: number; intensity: number; rate: number; percent: number }[];
}

interface SavedKernel {
  name: string;
  launches: number;
  launches_differ?: boolean;
  stand_in?: boolean;
  library?: string;
  full_name?: string;
  limited_by?: string;
  /** The blocks that an SM's largest carve-out of shared memory would hold. */
  shared_limit?: number;
  metrics: Packed;
  costs: Costs;
  memory: Memory;
  lines?: [string, number, Packed][];
}

interface RunData {
  device?: Record<string, any>;
  mode?: string;
  totals?: Totals;
  findings: Finding[];
  advice?: Finding[];
  modules?: Totals[];
  phases?: Totals[];
  ops?: Totals[];
  ranges?: Totals[];
  kernels: SavedKernel[];
  launches: ListedLaunch[];
  launches_left_out?: number;
  copies: ListedCopy[];
  copies_left_out?: number;
  migrations?: Migration[];
  host: HostRecord[];
  host_left_out?: number;
  host_lines: HostLine[];
  callers: Place[];
  recordings?: Recording[];
  recordings_left_out?: string[];
  details?: Detail[];
  details_left_out?: number;
  partial?: boolean;
  partial_reason?: string;
  training?: Training;
  step?: Step;
  rooflines: Roofline[];
  /** The figures of a kernel that never finished a launch. */
  no_work: { costs: Costs; memory: Memory };
  metric_names: { kernels: string[]; lines: string[] };
  glossary: { name: string; group: string; unit: string; kind: string; description: string }[];
  limits: Record<string, string>;
}

// What the scripts make of it.

interface Kernel extends Omit<SavedKernel, 'metrics' | 'lines'> {
  index: number;
  metrics: Metrics;
  /** 0 in functional mode. */
  time: number;
  /** By placeKey. */
  lines: Map<string, Place & { costs: Costs }>;
  linesLeftOut: boolean;
  source: Map<string, Place & { text: string }>;
  findings: Finding[];
  detail?: Detail;
}

type SourceRow = Place & { text: string; costs?: Costs };

interface Route {
  view: string;
  kernel: number;
  /** A placeKey, or empty. */
  place: string;
  /** In the Step view, each an index, or -1: into RunData.recordings, its frames, and RunData.findings. */
  recording: number;
  frame: number;
  finding: number;
}

type Part = Node | string | number | false | null | undefined | {
  [attribute: string]: string | number | boolean | undefined | ((event: any) => void);
} | Part[];

interface Axis {
  least: number;
  most: number;
  label?: string;
  log?: boolean;
  ticks?: number[];
  format?: (value: number) => string;
}

interface Span {
  start: number;
  end: number;
  colour: string;
  describe: () => Part;
  open?: () => void;
}

/** A span as it is drawn: `share` of its row's height, with `below` of it underneath. */
interface Box {
  start: number;
  end: number;
  colour: string;
  below?: number;
  share?: number;
}

interface Track {
  label: string;
  height: number;
  /** Space above it. */
  gap: number;
  /** In order, and not overlapping. */
  spans: Span[];
}
