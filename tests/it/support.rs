//! A folder with its own cache, in which to run the binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// `bounded` holds, and `never_two` fails after two steps.
pub const COUNTER: &str = "counter: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT x: INTEGER
    INITIALIZATION x = 0
    TRANSITION [
      up: x < 3 --> x' = x + 1
      [] reset: x = 3 --> x' = 0
    ]
  END;
  bounded: THEOREM m |- G(x <= 3);
  never_two: THEOREM m |- G(x /= 2);
END
";

/// `small` holds up to N = 3.
pub const RING: &str = "ring{N: NATURAL}: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT x: [0..N]
    INITIALIZATION x = 0
    TRANSITION x' = IF x < N THEN x + 1 ELSE 0 ENDIF
  END;
  small: THEOREM m |- G(x <= 3);
END
";

/// Bounded search never ends on `endless`, which holds. `easy` is about another module.
pub const ENDLESS: &str = "endless: CONTEXT = BEGIN
  grow: MODULE = BEGIN
    INPUT step: NATURAL
    OUTPUT x: INTEGER
    INITIALIZATION x = 0
    TRANSITION x' = x + step
  END;
  rest: MODULE = BEGIN OUTPUT y: BOOLEAN INITIALIZATION y = TRUE TRANSITION y' = y END;
  % salcheck: engine bmc
  endless: THEOREM grow |- G(x >= 0);
  easy: THEOREM rest |- G(y);
END
";

/// `x` decays from 1, so `low` holds.
pub const TANK: &str = "tank: CONTEXT = BEGIN
  m: MODULE = BEGIN
    LOCAL x, xdot: REAL
    INITIALIZATION x = 1
    TRANSITION [ drain: TRUE --> xdot' = -x ]
  END;
  low: THEOREM m |- G(x <= 1);
END
";

pub struct Sandbox(TempDir);

pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn cache_entries(&self) -> Vec<PathBuf> {
        let within = |folder| fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
        within(self.path(".cache/verdicts")).flat_map(within).collect()
    }

    /// Any program, set up to run here.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("SALCHECK_CACHE_DIR", self.path(".cache"));
        command.env_remove("SALCONTEXTPATH").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.env_remove("COLUMNS");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_salcheck"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        self.command(args).output().unwrap().into()
    }

    /// Runs with `--format json`.
    pub fn report(&self, args: &[&str]) -> Finished {
        self.run(&[args, &["--format", "json"]].concat())
    }
}

impl From<Output> for Finished {
    fn from(output: Output) -> Finished {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Finished {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {:?}: {}", self.stdout, self.stderr))
    }

    pub fn result(&self, assertion: &str) -> Value {
        let report = self.json();
        let result = report["results"].as_array().unwrap().iter().find(|result| result["assertion"] == assertion);
        result.unwrap_or_else(|| panic!("no result for {assertion} in {report:#}")).clone()
    }

    /// Such as `bounded proved, small{4} refuted, hard unknown(timeout)`.
    pub fn verdicts(&self) -> String {
        let verdict = |result: &Value| {
            let text = |field: &str| result[field].as_str();
            let instance = text("instance").map(|actuals| format!("{{{actuals}}}")).unwrap_or_default();
            let reason = text("reason").map(|reason| format!("({reason})")).unwrap_or_default();
            format!("{}{instance} {}{reason}", text("assertion").unwrap(), text("status").unwrap())
        };
        self.json()["results"].as_array().unwrap().iter().map(verdict).collect::<Vec<_>>().join(", ")
    }

    pub fn codes(&self) -> Vec<String> {
        let report = self.json();
        report["diagnostics"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
    }
}
