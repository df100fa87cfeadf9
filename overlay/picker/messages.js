// The overlay's UI strings, in the browser's language.

/** @typedef {import('./scenario_fields.js').StepLabel} StepLabel */

const IS_TOUCH = matchMedia('(pointer: coarse)').matches;

const ENGLISH = {
  browse: 'Browse',
  element: 'Element',
  region: 'Region',
  done: 'Done',
  hints: {
    browse: 'Use the page. Alt+Shift+P switches back to picking',
    element: IS_TOUCH ? 'Tap an element' : 'Click an element. ↑ ↓ for its parent or child',
    region: 'Draw around what looks wrong',
  },
  selectSecond: 'Now click the second element',
  measuring: 'Measuring…',
  emptyRegion: 'Nothing is inside that line. Try again',
  /** @param {number} limit */
  formatRegionLimit: (limit) => `That is more than ${limit} elements. Circle fewer, or pick their container`,
  moveToolbar: 'Drag to move the toolbar, or click to send it to the other edge',
  noteKept: 'Your unsaved note is kept. Pick its element to continue',
  selectAgain: 'The element was not measured. Click it again; your note stays.',
  agentWillPropose:
    'No suggestion clearly matches your note. Choose one, or just save: your agent will propose a check for you to accept.',
  saving: 'Saving…',
  note: 'What is wrong with it?',
  assertion: 'Done when',
  customAssertion: 'Or write your own assertion',
  amount: 'Amount',
  shiftHint: 'Shift-click another element to relate the two',
  cancel: 'Cancel',
  save: 'Save',
  saved: 'Saved',
  resolved: 'Resolved',
  remove: 'Delete',
  confirmRemove: 'Really delete?',
  removed: 'Deleted',
  pairEdited: 'This pair is not as you confirmed it.',
  /** @param {string} assertion */
  assertionEdited: (assertion) => `This pair was edited. You confirmed: ${assertion}`,
  confirmEdit: 'Confirm the edit',
  acceptSideEffects: 'Accept these side effects',
  confirmed: 'Confirmed',
  after: 'After:',
  /** @param {StepLabel} step */
  formatStep: ({ action, name, row, text }) => {
    const target = row ? `${name} in the row ${row}` : name || 'the background';
    return {
      click: `click ${target}`,
      dblclick: `double-click ${target}`,
      rightclick: `right-click ${target}`,
      hover: `hover over ${target}`,
      focus: `focus ${target}`,
      press: `press ${text}`,
      type: text ? `type in ${target}` : `clear ${target}`,
      select: `choose ${text} in ${target}`,
      scroll: `scroll to ${target}`,
    }[action];
  },
  removeStep: 'Remove this step',
  state: 'State',
  states: { normal: 'Normal', hover: 'Hover', focus: 'Focus' },
  alsoOnPhone: 'Also on a phone',
  alsoInDarkMode: 'Also in dark mode',
  notReproduced: 'This state could not be reproduced in a new tab, so a check needs it open in yours.',
  requestBlocked: 'The replay blocked a request. Allow it only if it changes no data.',
  /** @param {string} request */
  formatAllowRequest: (request) => `Allow ${request}`,
  allowed: 'Allowed. Replaying',
  recordSteps: 'Reload and record the steps',
  rerecording: {
    browse: 'Go to that state, then pick the element again',
    element: 'Pick the element again',
    region: 'Draw around the element again',
  },
  noteMissing: 'Write a note first.',
  alreadyPasses: 'This holds already. Save it as a guard, which must stay true, or change it.',
  guard: 'Guard: it must stay true',
  /** @param {string} host */
  formatAskLabel: (host) => `Ask ${host}`,
  /** @param {string} scope */
  formatConsent: (scope) =>
    `This sends your note, and the text and styles of the elements near it, to ${scope}. If you allow it, Ask will not ask again.`,
  allow: 'Allow',
  asking: 'Asking…',
  /** @type {Record<string, string>} */
  verdicts: { DONE: 'Done', NOT_DONE: 'Not done', UNSTABLE: 'Unstable', ERROR: 'No answer', '': 'Not checked' },
};

/** @type {typeof ENGLISH} */
const CHINESE = {
  browse: '浏览',
  element: '元素',
  region: '圈选',
  done: '完成',
  hints: {
    browse: '可以操作页面了。按 Alt+Shift+P 继续标注',
    element: IS_TOUCH ? '轻点一个元素' : '点击一个元素。↑ ↓ 切换到外层或内层',
    region: '把不对的地方圈起来',
  },
  selectSecond: '再点击第二个元素',
  measuring: '正在测量…',
  emptyRegion: '线内没有元素，请再圈一次',
  formatRegionLimit: (limit) => `圈中的元素超过 ${limit} 个。请少圈一些，或点选它们的容器`,
  moveToolbar: '拖动可移动工具栏，点击则移到另一侧',
  noteKept: '未保存的说明还在，点选元素即可继续',
  selectAgain: '这个元素没有测量成功。请再点一次，已写的说明会保留。',
  agentWillPropose: '没有明确符合这条说明的标准。可以选一条，也可以直接保存：智能体会提出一个，由你确认。',
  saving: '正在保存…',
  note: '哪里不对？',
  assertion: '完成的标准',
  customAssertion: '也可以自己写断言',
  amount: '数值',
  shiftHint: '按住 Shift 点击另一个元素，可比较两者',
  cancel: '取消',
  save: '保存',
  saved: '已保存',
  resolved: '已解决',
  remove: '删除',
  confirmRemove: '确定删除？',
  removed: '已删除',
  pairEdited: '这条标注与你确认过的不一致。',
  assertionEdited: (assertion) => `这条标注被改动过。你确认的是：${assertion}`,
  confirmEdit: '确认改动',
  acceptSideEffects: '接受这些副作用',
  confirmed: '已确认',
  after: '先执行：',
  formatStep: ({ action, name, row, text }) => {
    const target = row ? `“${row}”一行的“${name}”` : name ? `“${name}”` : '背景';
    return {
      click: `点击${target}`,
      dblclick: `双击${target}`,
      rightclick: `右键点击${target}`,
      hover: `悬停在${target}上`,
      focus: `聚焦${target}`,
      press: `按 ${text}`,
      type: text ? `在${target}中输入` : `清空${target}`,
      select: `在${target}中选择“${text}”`,
      scroll: `滚动到${target}`,
    }[action];
  },
  removeStep: '删除这一步',
  state: '状态',
  states: { normal: '常态', hover: '悬停', focus: '聚焦' },
  alsoOnPhone: '手机上也检查',
  alsoInDarkMode: '深色模式也检查',
  notReproduced: '这个状态在新标签页里没能重现，检查时需要你先把它打开。',
  requestBlocked: '回放拦截了请求。确定它不会改动数据，再允许。',
  formatAllowRequest: (request) => `允许 ${request}`,
  allowed: '已允许，正在回放',
  recordSteps: '刷新页面并录制操作步骤',
  rerecording: {
    browse: '请操作到那个状态，再用“元素”重新点选',
    element: '请重新点选那个元素',
    region: '请重新圈选那个元素',
  },
  noteMissing: '请先写一句说明。',
  alreadyPasses: '这个条件已经成立。可以保存为守护项（须一直成立），或修改条件。',
  guard: '守护项：须一直成立',
  formatAskLabel: (host) => `询问 ${host}`,
  formatConsent: (scope) => {
    // `scope` has the fixed form in which the consent is stored.
    const destination = scope
      .replace(/ with no key$/, '（不带密钥）')
      .replace(/ with the key in (.*)$/, '（使用 $1 中的密钥）');
    return `这会把你的说明，以及附近元素的文字和样式，发送到 ${destination}。允许之后，以后不再询问。`;
  },
  allow: '允许',
  asking: '正在询问…',
  verdicts: { DONE: '已完成', NOT_DONE: '未完成', UNSTABLE: '不稳定', ERROR: '无法判断', '': '尚未检查' },
};

export const IS_CHINESE = navigator.language.startsWith('zh');
export const MESSAGES = IS_CHINESE ? CHINESE : ENGLISH;
