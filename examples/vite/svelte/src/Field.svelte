<script>
  let { id, label } = $props();
</script>

<label>{label} <input {id} /></label>

<style>
  label {
    display: block;
    margin-bottom: 4px;
  }

  input {
    display: block;
    width: 100%;
  }
</style>
