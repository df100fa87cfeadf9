import { createApp } from 'vue';
import Settings from './Settings.vue';
import './styles/main.scss';

createApp(Settings).mount('#app');
