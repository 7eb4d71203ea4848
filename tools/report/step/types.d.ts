// A block's recording, as docs/step.md gives it, and as the Step view unpacks it.

/** Null if nothing has written it. Text is "?" if it is not known, or else a value that no number can hold. */
type Value = number | string | null;

interface RecordedOp extends Place {
  pc: number;
  kind: string;
  bytes?: number;
}

interface RecordedArray {
  name: string;
  space: string;
  type: string;
  element_bytes: number;
  shape: number[];
  address: number;
  values: [number, Value[]][];
}

interface Witness {
  block: Dim3;
  thread: number;
  op: number;
  /** Absent if it is not within this recording. */
  step?: number;
}

interface Moment {
  finding: number;
  exact: boolean;
  own: Witness;
  other?: Witness;
  array?: number;
  element?: number;
}

interface Recording {
  kernel: string;
  launch: number;
  grid: Dim3;
  block: Dim3;
  position: Dim3;
  chosen: boolean;
  steps_before: number;
  end: string;
  lacks_arrays: boolean;
  moments: Moment[];
  arrays: RecordedArray[];
  ops: RecordedOp[];
  patterns: { offsets: number[]; cost?: number; ideal?: number; passes?: number[] }[];
  /** Warp, phase, op and lanes; then for an access its array, first element, pattern, and the values that it leaves. */
  steps: [number, number, number, number, number?, number?, number?, Value[]?][];
}

interface WarpStep {
  index: number;
  warp: number;
  phase: number;
  op: RecordedOp;
  lanes: number;
  /** -1 if it reaches none. */
  array: number;
  /** Each active lane's first element, and how many it takes. */
  touches: { lane: number; element: number; pass?: number }[];
  span: number;
  faults: boolean;
  cost: number;
  ideal: number;
  values?: Value[];
  frame: number;
}

interface Playback {
  recording: Recording;
  steps: WarpStep[];
  byWarp: WarpStep[][];
  /** Each has steps of different warps at one instruction. */
  frames: WarpStep[][];
  /** The frames after which a barrier opens. */
  barriers: number[];
  bugs: { frame: number; moment: Moment }[];
}

/** All that is drawn of one frame. */
interface Scene {
  playback: Playback;
  frame: number;
  steps: WarpStep[];
  /** The step of the warp in focus. */
  focus: WarpStep;
  /** The loads on this line that led up to the steps. */
  trail: WarpStep[];
  /** By array. */
  contents: Map<number, Value>[];
  writtenSinceBarrier: Set<number>[];
  latest: (WarpStep | undefined)[];
  moment?: Moment;
}

/** How an array folds into rows, and those of its rows and columns that are worth showing. */
interface Folding {
  array: RecordedArray;
  index: number;
  size: number;
  pitch: number;
  rows: number[];
  columns: number[];
  /** How many of them to show at once; `leastRows` takes in any one warp's access. */
  pageColumns: number;
  pageRows: number;
  leastRows: number;
  /** For rounding its values. */
  hasNegatives: boolean;
  isTiny: boolean;
}

/** The page of an array that is on the stage. */
interface Grid {
  folding: Folding;
  rows: number[];
  columns: number[];
  x: number;
  y: number;
  titleY: number;
  cellWidth: number;
  cellHeight: number;
  /** For its title. */
  room: number;
}

interface StageLayout {
  grids: Grid[];
  lanesY: number;
  height: number;
}

interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}
