// One lesson, or the playground: its page or report on the left, and the editor and the result on the right.

import { append, el, fill } from '../../report/common/dom.js';
import { attemptsPanel } from './attempts_panel.js';
import { autosave } from './autosave.js';
import { Editor } from './editor.js';
import { lessonPanel } from './lesson_panel.js';
import { reportPanel } from './report_panel.js';
import { call, finished } from './server.js';
import { headline, verdictView } from './verdict_view.js';
import { button, download, hashOf, noticed, prose } from './widgets.js';

/**
 * The views of the report that have a tab here.
 * @type {Record<string, string>}
 */
const REPORT_VIEWS = { Step: '#step', Report: '#view=run' };
const TABS = ['Lesson', ...Object.keys(REPORT_VIEWS), 'Attempts'];

class Workspace {
  /**
   * @param {Course} course @param {CourseEntry} entry @param {LessonData} lesson
   * @param {Student | undefined} student Whose work the teacher is reading.
   * @param {AbortSignal} left
   */
  constructor(course, entry, lesson, student, left) {
    this.entry = entry;
    this.lesson = lesson;
    this.left = left;
    this.isOwn = !student;
    this.place = { lesson: entry.name, person: (student ?? course).id, name: course.name };
    this.nextLesson = course.lessons[course.lessons.indexOf(entry) + 1];
    /**
     * The one whose result and report are showing.
     * @type {Attempt | null}
     */
    this.attempt = null;
    this.tab = TABS[0];

    this.page = lessonPanel(lesson);
    const runAgain = (/** @type {Attempt} */ { source, device }, /** @type {object} */ block) =>
      this.submit('run', { source, device, ...block });
    this.report = reportPanel(this.isOwn ? runAgain : null);
    this.tabs = TABS.map((name) => button(name, () => this.showTab(name)));
    this.panel = el('div.panel', { 'tabindex': 0, 'role': 'region', 'aria-label': 'Lesson and report' });
    this.status = el('h2', { role: 'status' });
    this.result = el('div.result', { 'tabindex': 0, 'role': 'region', 'aria-label': 'Result' });
    this.editor = new Editor(lesson.draft?.source ?? lesson.starter, !this.isOwn, { Esc: () => this.result.focus() });

    const wide = button('Wide', () => append(wide, { 'aria-pressed': this.element.classList.toggle('is-wide') }), {
      'aria-pressed': false,
    });
    this.element = el('div.workspace', [
      el('section.card', el('div.toolbar', el('div.switcher', this.tabs), el('span.gap'), wide), this.panel),
      el('div.work', [
        el(
          'section.card',
          student ? el('div.toolbar', el('h2', student.name)) : this.controls(course),
          this.editor.element,
        ),
        el('section.card', el('div.toolbar', this.status), this.result),
      ]),
    ]);
    this.showTab(this.tab);
    fill(this.status, el('span.faint', 'No attempt yet'));
    const keys = entry.is_graded ? 'Ctrl-Enter runs, and Ctrl-Shift-Enter checks.' : 'Ctrl-Enter runs.';
    fill(this.result, this.isOwn && el('p.note', keys, ' Escape leaves the editor.'));
  }

  /** @param {Course} course */
  controls(course) {
    const { editor, entry, lesson } = this;
    const devices = /** @type {HTMLSelectElement} */ (el('select', { 'aria-label': 'Device to run on' }, [
      el('option', { value: '' }, `${lesson.device} (default)`),
      course.devices.map((name) => el('option', name)),
    ]));
    const run = () => this.submit('run', { source: editor.source, device: devices.value });
    const check = () => this.submit('check', { source: editor.source });
    addEventListener('keydown', (event) => {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.repeat) return;
      event.preventDefault();
      (event.shiftKey && entry.is_graded ? check : run)();
    }, { signal: this.left });
    return el('div.toolbar', [
      entry.is_graded && el('button.primary', { click: check, title: 'Grade it (Ctrl-Shift-Enter)' }, 'Check'),
      el(
        entry.is_graded ? 'button.plain' : 'button.primary',
        { click: run, title: 'With no grade (Ctrl-Enter)' },
        'Run',
      ),
      devices,
      el('span.gap', autosave(editor, this.place, lesson.draft?.revision ?? 0, this.left)),
      button('Download', () => download(`${entry.name}.cu`, editor.source)),
      button('Start over', () => {
        if (confirm('Replace your code with the starter? Ctrl-Z in the editor undoes it.')) {
          editor.source = lesson.starter;
        }
      }),
    ]);
  }

  /** @param {string} name */
  showTab(name, view = REPORT_VIEWS[name]) {
    this.tab = name;
    this.tabs.forEach((tab, index) => append(tab, { 'aria-pressed': TABS[index] === name }));
    if (name === 'Attempts') {
      fill(this.panel, attemptsPanel(this.lesson.attempts, this.lesson.device, noticed((id) => this.open(id))));
    } else {
      const shown = view ? this.report.element : this.page.element;
      if (!shown.isConnected) fill(this.panel, shown);
      if (view) this.report.show(this.attempt, view);
    }
  }

  /** @param {'run' | 'check'} kind @param {object} work */
  submit(kind, work) {
    return noticed(async () => this.open(await call(kind, { lesson: this.entry.name, ...work })))();
  }

  /**
   * Shows an attempt, once it has finished.
   * @param {number} id
   */
  async open(id) {
    const tell = (/** @type {string} */ words) => {
      if (this.status.textContent !== words) fill(this.status, words);
      fill(this.result);
    };
    const attempt = await finished(id, tell, this.left);
    if (!attempt) return;
    if (!this.lesson.attempts.some((known) => known.id === id && known.status)) {
      this.lesson = await call('lesson', this.place);
      this.page.showAnswer(this.lesson.answer);
    }
    this.attempt = attempt;
    if (!this.isOwn) this.editor.source = attempt.source;
    this.showResult(attempt);
    if (this.tab !== 'Attempts' || id === this.lesson.attempts[0].id) this.showTab(this.tab);
  }

  /** @param {Attempt} attempt */
  showResult(attempt) {
    const isInEditor = attempt.source === this.editor.source;
    const isPass = attempt.is_check === 1 && attempt.status === 'passed';
    const restore = () => {
      this.editor.source = attempt.source;
      this.showResult(attempt);
    };
    const watch = (/** @type {number} */ finding) => {
      this.showTab('Step', `#finding=${finding}`);
      this.panel.focus();
    };
    this.editor.mark(isInEditor ? attempt.verdict.marks : []);
    fill(this.status, headline(attempt));
    fill(this.result, [
      !isInEditor &&
      el('p.note', 'This attempt has other code than the editor. ', button('Put it in the editor', restore)),
      verdictView(attempt, (line) => this.editor.goTo(line), watch),
      isPass && this.lesson.answer &&
      el('p', el('strong', prose(this.lesson.question)), ' ', prose(this.lesson.answer)),
      isPass && this.isOwn &&
      el('p', el('a.primary', { href: hashOf({ lesson: this.nextLesson.name }) }, `Next: ${this.nextLesson.title}`)),
    ]);
    this.result.scrollTo(0, 0);
  }
}

/** @param {Course} course @param {CourseEntry} entry @param {URLSearchParams} query @param {AbortSignal} left */
export async function workspace(course, entry, query, left) {
  /** @type {Student[]} */
  const students = query.has('person') ? (await call('class')).students : [];
  const student = students.find(({ id }) => String(id) === query.get('person'));
  /** @type {LessonData} */
  const lesson = await call('lesson', { lesson: entry.name, person: student?.id ?? course.id });
  const space = new Workspace(course, entry, lesson, student, left);
  const id = Number(query.get('attempt')) || lesson.attempts[0]?.id;
  if (id) noticed(() => space.open(id))();
  return space.element;
}
