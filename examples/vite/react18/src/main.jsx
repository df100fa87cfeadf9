import { createRoot } from 'react-dom/client';
import { Settings } from './Settings.jsx';
import './index.css';

createRoot(document.getElementById('app')).render(<Settings />);
