// The scripts that every page loads. Pages read well without them.

import "./forms.js";
import "./keys.js";
import "./live.js";
