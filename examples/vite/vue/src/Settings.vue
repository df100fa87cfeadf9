<template>
  <main class="form">
    <h1>Settings</h1>
    <label class="form__field">Email <input id="email" /></label>
    <div class="actions">
      <button id="save">Save</button>
      <button id="undo">Reset</button>
    </div>
    <p class="hint">Changes apply at once.</p>
  </main>
</template>

<style scoped lang="scss">
.actions {
  display: flex;
  gap: 4px;
}
</style>
