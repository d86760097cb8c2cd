//! Holds the source to the layers in `docs/architecture.md`, with no import cycle between any files.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};

/// A module may import only those in the rows before its own.
const LAYERS: [&[&str]; 21] = [
    &["error", "schedule"],
    &["threads"],
    &["progress", "interrupt", "watchdog"],
    &["files"],
    &["store"],
    &["geometry"],
    &["images"],
    &["config"],
    &["packed", "gpu"],
    &["source"],
    &["odometry"],
    &["model", "map"],
    &["finish", "evaluation"],
    &["export"],
    &["scan_file"],
    &["outputs"],
    &["scanner"],
    &["session", "stand"],
    &["render"],
    &["viewer"],
    &["cli"],
];
const INTERFACE_MODULES: [&str; 3] = ["render", "viewer", "cli"];
/// A crate is one of these if its name starts so, as `egui_plot` does.
const INTERFACE_CRATES: [&str; 5] = ["egui", "eframe", "wgpu", "clap", "rfd"];

/// A path from the crate's root, such as `["map", "graph"]`.
type Name = Vec<String>;

/// What one file says, without its tests.
#[derive(Default)]
struct Module {
    /// The paths that it imports or names.
    uses: Vec<Name>,
    /// For each name that it imports or re-exports, the path that it has it from.
    aliases: BTreeMap<String, Name>,
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let is_cfg_test = |list: &syn::MetaList| list.path.is_ident("cfg") && list.tokens.to_string() == "test";
    attributes.iter().any(|attribute| attribute.meta.require_list().is_ok_and(is_cfg_test))
}

impl Module {
    fn add_use(&mut self, tree: &syn::UseTree, mut path: Name, is_re_export: bool) {
        let (last, alias) = match tree {
            syn::UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.add_use(&inner.tree, path, is_re_export);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_use(item, path.clone(), is_re_export);
                }
                return;
            }
            syn::UseTree::Glob(_) => return self.uses.push(path),
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        let alias = if alias == "self" { path[path.len() - 1].clone() } else { alias.to_string() };
        self.aliases.insert(alias, path.clone());
        // A re-export becomes a use where the file names it.
        if !is_re_export || INTERFACE_CRATES.iter().any(|start| path[0].starts_with(start)) {
            self.uses.push(path);
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_for_tests(&item.attrs) {
            self.add_use(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if !is_for_tests(&item.attrs) {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.uses.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    /// A macro's arguments are seen only if they are expressions, as those of `format!` and `vec!` are.
    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        let list = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for argument in call.parse_body_with(list).unwrap_or_default() {
            self.visit_expr(&argument);
        }
    }
}

struct Crate(BTreeMap<Name, Module>);

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

impl Crate {
    /// Each file is a path under `src`, and its text.
    fn parse(files: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let mut modules = BTreeMap::new();
        for (path, text) in files {
            let mut name: Name =
                path.with_extension("").iter().map(|part| part.display().to_string()).collect();
            if name.iter().any(|part| ["tests", "testing", "main"].contains(&part.as_str())) {
                continue;
            }
            name.pop_if(|last| last == "mod" || last == "lib");
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&text).unwrap());
            modules.insert(name, module);
        }
        Self(modules)
    }

    fn read() -> Self {
        let read = |path: PathBuf| {
            (path.strip_prefix("src").unwrap().to_owned(), std::fs::read_to_string(&path).unwrap())
        };
        Self::parse(rust_files(Path::new("src")).into_iter().map(read))
    }

    /// The module that defines what `path` means in the module `from`, following imports and re-exports. For a name
    /// that the crate's modules do not explain, that is `from` itself.
    fn owner(&self, from: &Name, path: &[String]) -> Name {
        let Some((first, rest)) = path.split_first() else { return from.clone() };
        let child = [from, &path[..1]].concat();
        let alias = self.0.get(from).and_then(|module| module.aliases.get(first));
        match (first.as_str(), alias) {
            ("crate", _) => self.owner(&Vec::new(), rest),
            ("self", _) => self.owner(from, rest),
            ("super", _) => self.owner(&from[..from.len() - 1].to_vec(), rest),
            (_, _) if self.0.contains_key(&child) && (alias.is_none() || !rest.is_empty()) => {
                self.owner(&child, rest)
            }
            (_, Some(target)) if target[0] != *first || rest.is_empty() && target.len() > 1 => {
                self.owner(from, &[target, rest].concat())
            }
            _ => from.clone(),
        }
    }

    fn imports_of(&self, name: &Name) -> BTreeSet<Name> {
        let is_local_variable = |path: &&Name| path.len() == 1 && path[0].starts_with(char::is_lowercase);
        let paths = self.0[name].uses.iter().filter(|path| !is_local_variable(path));
        paths.map(|path| self.owner(name, path)).filter(|owner| owner != name).collect()
    }

    fn layer_faults(&self) -> Vec<String> {
        let layer = |name: &Name| LAYERS.iter().position(|row| row.contains(&name[0].as_str()));
        let mut faults = Vec::new();
        for name in self.0.keys().filter(|name| !name.is_empty()) {
            if layer(name).is_none() {
                faults.push(format!("{} is in no layer", name[0]));
            }
            for other in self.imports_of(name).iter().filter(|other| !other.is_empty()) {
                if other[0] != name[0] && layer(other) >= layer(name) {
                    faults.push(format!("{} imports {}", name.join("::"), other.join("::")));
                }
            }
        }
        faults
    }

    fn interface_faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (name, module) in &self.0 {
            if name.first().is_some_and(|top| INTERFACE_MODULES.contains(&top.as_str())) {
                continue;
            }
            for path in &module.uses {
                if INTERFACE_CRATES.iter().any(|start| path[0].starts_with(start)) {
                    faults.push(format!("{} names {}", name.join("::"), path.join("::")));
                }
            }
        }
        faults
    }

    /// The imports from which a chain of imports leads back.
    fn cycle_faults(&self) -> Vec<String> {
        let imports: BTreeMap<&Name, BTreeSet<Name>> =
            self.0.keys().map(|name| (name, self.imports_of(name))).collect();
        let mut faults = Vec::new();
        for (&name, others) in &imports {
            for other in others {
                let mut reached = BTreeSet::from([other]);
                let mut front = vec![other];
                while let Some(next) = front.pop() {
                    for further in imports.get(next).into_iter().flatten() {
                        if reached.insert(further) {
                            front.push(further);
                        }
                    }
                }
                if reached.contains(name) {
                    faults.push(format!(
                        "{} imports {}, which leads back to it",
                        name.join("::"),
                        other.join("::")
                    ));
                }
            }
        }
        faults
    }
}

fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn modules_import_only_from_lower_layers() {
    assert_none(&Crate::read().layer_faults());
}

#[test]
fn only_render_viewer_and_cli_know_the_window_or_the_command_line() {
    assert_none(&Crate::read().interface_faults());
}

#[test]
fn no_files_import_each_other() {
    assert_none(&Crate::read().cycle_faults());
}

#[test]
fn the_saved_forms_types_import_nothing_of_the_engine() {
    let source = Crate::read();
    let [first, second] =
        ["v1", "v2"].map(|version| ["scan_file", version, "schema"].map(String::from).to_vec());
    assert_eq!(source.imports_of(&first), BTreeSet::new());
    assert_eq!(source.imports_of(&second), BTreeSet::from([first]));
}

#[test]
fn every_test_module_is_a_file_beside_what_it_tests() {
    for path in rust_files(Path::new("src")) {
        let is_test_file = path.with_extension("").iter().any(|part| part == "tests");
        let has_tests = std::fs::read_to_string(&path).unwrap().contains("#[test]");
        assert!(is_test_file || !has_tests, "{} has tests in it", path.display());
    }
}

#[test]
fn each_kind_of_fault_is_seen_also_through_a_re_export() {
    let files = [
        ("lib.rs", "mod gpu; mod map; pub use map::Map;"),
        ("gpu.rs", "fn f() { format!(\"{}\", egui::Color32::RED); crate::Map::new(); }"),
        ("map/mod.rs", "mod graph; pub use graph::Graph; pub struct Map(Graph);"),
        ("map/graph.rs", "use super::Map; pub struct Graph;"),
    ];
    let faulty = Crate::parse(files.map(|(path, text)| (path.into(), text.into())));
    assert_eq!(faulty.layer_faults(), ["gpu imports map"]);
    assert_eq!(faulty.interface_faults(), ["gpu names egui::Color32::RED"]);
    assert_eq!(
        faulty.cycle_faults(),
        ["map imports map::graph, which leads back to it", "map::graph imports map, which leads back to it"]
    );
}
