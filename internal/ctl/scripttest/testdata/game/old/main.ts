import { command } from "worldd/rules";

command("pay", { amount: "int" }, () => "old");
