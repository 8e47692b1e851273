//! Renaming a name, and following a file that is renamed.

use std::path::Path;

use sal_ide::{RenameError, Renaming, Workspace};
use sal_syntax::TextSize;
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, DocumentChangeOperation, DocumentChanges, FileRename, OneOf,
    OptionalVersionedTextDocumentIdentifier, PrepareRenameResponse, RenameFile, ResourceOp, TextDocumentEdit, Url,
    WorkspaceEdit,
};

use super::editing::workspace_edit;
use crate::documents::{Document, path_of};
use crate::view::{View, is_model};

pub fn prepare(view: &View, document: &Document, offset: TextSize) -> Result<PrepareRenameResponse, String> {
    let range = sal_ide::prepare_rename(&view.db, document.file, offset).map_err(|error| error.to_string())?;
    Ok(PrepareRenameResponse::Range(document.lines.range(range)))
}

fn plan(
    view: &View,
    file: sal_sema::File,
    rename: impl FnOnce(&Workspace) -> Result<Renaming, RenameError>,
) -> Result<Renaming, String> {
    let workspace = Workspace { models: &view.possible_users(file), settings_of: &sal_verify::settings::project_file };
    let renaming = rename(&workspace).map_err(|error| error.to_string())?;
    let mut paths = renaming.edits.iter().map(|it| view.db.path(it.0));
    match paths.find(|path| path.metadata().is_ok_and(|it| it.permissions().readonly())) {
        Some(path) => Err(format!("{} would have to change, but is read-only", path.display())),
        None => Ok(renaming),
    }
}

/// The edit, and the file that it renames. `moves_files` tells whether the client can do that.
pub fn rename(
    view: &View,
    document: &Document,
    offset: TextSize,
    name: &str,
    moves_files: bool,
) -> Result<(WorkspaceEdit, Option<RenameFile>), String> {
    let Renaming { edits, moved } =
        plan(view, document.file, |workspace| sal_ide::rename(&view.db, workspace, document.file, offset, name))?;
    let edit = workspace_edit(view, edits);
    let Some(moved) = moved.and_then(|(file, to)| move_file(view, file, &to)) else { return Ok((edit, None)) };
    if !moves_files {
        return Err("a context is found by the name of its file, and this editor cannot rename files".to_owned());
    }
    let mut changes: Vec<_> = edit.changes.into_iter().flatten().collect();
    changes.sort_by(|a, b| a.0.cmp(&b.0));
    let edits = changes.into_iter().map(|(uri, edits)| {
        let version = view.documents.get(&uri).map(|it| it.version);
        let text_document = OptionalVersionedTextDocumentIdentifier { uri, version };
        DocumentChangeOperation::Edit(TextDocumentEdit {
            text_document,
            edits: edits.into_iter().map(OneOf::Left).collect(),
        })
    });
    Ok((then_move(edits, moved.clone()), Some(moved)))
}

fn move_file(view: &View, file: sal_sema::File, to: &Path) -> Option<RenameFile> {
    let (old_uri, new_uri) = (view.uri(file).filter(|it| path_of(it).is_some())?, Url::from_file_path(to).ok()?);
    Some(RenameFile { old_uri, new_uri, options: None, annotation_id: None })
}

fn then_move(edits: impl IntoIterator<Item = DocumentChangeOperation>, moved: RenameFile) -> WorkspaceEdit {
    let operations = edits.into_iter().chain([DocumentChangeOperation::Op(ResourceOp::Rename(moved))]).collect();
    WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() }
}

/// The edits that go with renaming these files, and why some have none.
pub fn follow_files(view: &View, files: &[FileRename]) -> (WorkspaceEdit, Vec<String>) {
    let (mut all, mut refusals) = (Vec::<(_, Vec<_>)>::new(), Vec::new());
    for FileRename { old_uri, new_uri } in files {
        let path = |uri: &str| path_of(&Url::parse(uri).ok()?);
        let Some((from, to)) = path(old_uri).zip(path(new_uri)).filter(|it| is_model(&it.0)) else { continue };
        let (db, file) = (&view.db, view.db.file(&from));
        let planned = if from.parent() == to.parent() && is_model(&to) {
            plan(view, file, |workspace| sal_ide::rename_file(db, workspace, file, &to))
        } else {
            // Files that move together still find each other.
            let stays = |user| !files.iter().any(|it| path(&it.old_uri).as_deref() == Some(db.path(user)));
            match view.possible_users(file).into_iter().find(|&it| stays(it) && db.files_used_by(it).contains(&file)) {
                Some(user) => Err(format!("{} uses it, and may not find it there", db.path(user).display())),
                None => Ok(Renaming::default()),
            }
        };
        match planned {
            Ok(renaming) => {
                renaming.edits.into_iter().for_each(|(file, edits)| match all.iter_mut().find(|it| it.0 == file) {
                    Some((_, known)) => known.extend(edits),
                    None => all.push((file, edits)),
                })
            }
            Err(cause) => {
                refusals.push(format!(
                    "Nothing else was renamed with {}: {cause}",
                    from.file_name().unwrap_or_default().display()
                ));
            }
        }
    }
    (workspace_edit(view, all), refusals)
}

/// The quick fix for HybridSAL in a `.sal` file.
pub fn hybrid_fix(view: &View, document: &Document, params: &CodeActionParams) -> Option<CodeAction> {
    let (db, range) = (&view.db, document.lines.offsets(params.range));
    let mut errors = db.diagnostics(document.file).into_iter().filter(|it| it.range.intersect(range).is_some());
    let error = errors.find(|it| it.code == sal_sema::Code::HybridSection && !db.is_hybrid(document.file))?;
    let (to, target) = (db.path(document.file).with_extension("hsal"), document.lines.range(error.range));
    Some(CodeAction {
        title: format!("Rename the file to {}", to.file_name()?.display()),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(params.context.diagnostics.iter().filter(|it| it.range == target).cloned().collect()),
        edit: Some(then_move([], move_file(view, document.file, &to).filter(|_| !to.exists())?)),
        is_preferred: Some(true),
        ..CodeAction::default()
    })
}
