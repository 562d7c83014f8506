import { listed } from "./graphs.js";

export default listed;
