<script>
  import Field from './Field.svelte';
</script>

<main>
  <h1>Settings</h1>
  <Field id="email" label="Email" />
  <div class="actions">
    <button id="save">Save</button>
    <button id="undo">Reset</button>
  </div>
  <p class="hint">Changes apply at once.</p>
</main>

<style>
  main {
    width: 460px;
    margin: 48px auto;
    font-family: sans-serif;
  }

  .actions {
    display: flex;
    gap: 4px;

    button {
      height: 28px;
    }
  }

  .hint {
    color: #d1d5db;
  }
</style>
