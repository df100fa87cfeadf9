import styles from './Settings.module.css';

export function Settings() {
  return (
    <main>
      <h1>Settings</h1>
      <label className={styles.field}>
        Email
        <input id="email" />
      </label>
      <div className={styles.actions}>
        <button id="save" style={{ height: 28 }}>
          Save
        </button>
        <button id="undo">Reset</button>
      </div>
      <p className="hint">Changes apply at once.</p>
    </main>
  );
}
