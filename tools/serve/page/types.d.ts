// What the server's calls answer: see student_api.cpp and teacher_api.cpp.

declare const CodeMirror: any;

interface Course {
  id: number;
  name: string;
  is_teacher: boolean;
  lessons: CourseEntry[];
  grades: Grade[];
  devices: string[];
}

interface CourseEntry {
  name: string;
  title: string;
  is_graded: boolean;
}

interface Score {
  /** Null until the attempt has finished. */
  status: string | null;
  score: number;
  max_score: number;
  mistake: string;
}

interface Grade extends Score {
  person: number;
  lesson: string;
  attempt: number;
}

interface LessonData {
  page: string;
  question: string;
  /** Empty until the lesson is passed. */
  answer: string;
  hints: string[];
  starter: string;
  device: string;
  draft: Draft | null;
  attempts: AttemptSummary[];
}

interface Draft {
  source: string;
  revision: number;
}

interface AttemptSummary extends Score {
  id: number;
  is_check: 0 | 1;
  device: string;
  step: string;
  time: number;
}

interface Attempt extends AttemptSummary {
  source: string;
  verdict: Verdict;
  report: string | null;
}

interface Verdict {
  criteria: { name: string; points: number; outcome: 'met' | 'missed' | 'not reached'; detail: string }[];
  message: string;
  printed: string;
  marks: LineMark[];
  trial: number;
}

interface LineMark {
  line: number;
  severity: 'error' | 'warning' | 'advice';
  message: string;
  finding?: number | null;
}

interface Student {
  id: number;
  name: string;
  token: string;
}

interface ClassData {
  students: Student[];
  grades: Grade[];
  url: string;
}

interface Mistake {
  person: number;
  mistake: string;
  attempt: number;
  is_latest: 0 | 1;
}
