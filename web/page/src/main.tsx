import "./styles/base.css";
import "./styles/controls.css";
import "./styles/explore.css";
import "./styles/results.css";

import { render } from "preact";

import { App } from "./app.tsx";

render(<App />, document.body);
