//! The standard messages. Handlers interleave at every `.await`, so each applies its change before the first.

use std::sync::Arc;

use sal_settings::{Place, SettingError, VerifyOn};
use sal_syntax::TextSize;
use sal_verify::settings::Settings;
use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use crate::capabilities::{self, Abilities};
use crate::closed;
use crate::documents::{Document, path_of};
use crate::features::{completion, editing, hover, navigation, renaming, structure, tokens};
use crate::outbox::Message;
use crate::proofs::{annotations, explanation, instance};
use crate::state::{Shared, refusal};
use crate::view::View;

pub struct Server {
    pub client: Client,
    pub shared: Arc<Shared>,
}

impl Server {
    fn abilities(&self) -> Abilities {
        self.shared.lock().abilities
    }

    async fn at<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        query: impl Fn(&View, &Document, TextSize) -> T + Send + Sync + 'static,
    ) -> Result<T> {
        let query =
            move |view: &View, document: &Document| query(view, document, document.lines.offset(place.position));
        self.shared.read(&place.text_document.uri, query).await
    }

    /// From the section `salcheck`, or from an object that holds it. A wrong value changes nothing, and nor does an
    /// object without settings of ours.
    async fn configure(&self, value: &Value) {
        let section = value.get("salcheck").unwrap_or(value);
        let (mut settings, mut faults) = (Settings::default(), Vec::new());
        match section {
            Value::Null => return,
            Value::Object(entries) if !Place::Editor.rows().any(|row| entries.contains_key(row.name)) => return,
            Value::Object(entries) => {
                let mut all = self.shared.lock().initial_options.clone();
                all.extend(entries.clone());
                for (name, value) in all.iter().filter(|(_, value)| !value.is_null()) {
                    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                    if let Err(SettingError::Invalid(expected)) = settings.set(Place::Editor, name, text) {
                        faults.extend(entries.contains_key(name).then(|| format!("`{name}`: {expected}")));
                    }
                }
            }
            _ => faults.push("expected an object".to_owned()),
        }
        let jobs = {
            let current = &mut self.shared.lock().settings;
            *current = if faults.is_empty() { settings } else { settings.over(current) };
            current.options().jobs
        };
        self.shared.background.set_jobs(jobs);
        if !faults.is_empty() {
            let complaint = format!("salcheck ignores its settings where they are wrong: {}", faults.join("; "));
            self.client.show_message(MessageType::WARNING, complaint).await;
        }
    }

    /// Verifies what edits have left stale, in every document, since one may use another.
    async fn catch_up(&self) {
        let uris: Vec<Url> = self.shared.lock().documents.iter().map(|document| document.uri.clone()).collect();
        for uri in uris {
            let caught_up = self.shared.with_analysis(&uri, |analysis| {
                analysis.proofs.verify_stale();
                analysis.has_news = true;
            });
            // It may have been closed meanwhile.
            let _ = caught_up.await;
        }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        {
            let mut state = self.shared.lock();
            state.abilities = Abilities::of(&params);
            let options = params.initialization_options.as_ref().map(|it| it.get("salcheck").unwrap_or(it));
            state.initial_options = options.and_then(Value::as_object).cloned().unwrap_or_default();
            state.folders = match &params.workspace_folders {
                Some(folders) => folders.iter().filter_map(|folder| path_of(&folder.uri)).collect(),
                None => params.root_uri.iter().filter_map(path_of).collect(),
            };
        }
        self.configure(&params.initialization_options.unwrap_or_default()).await;
        let info = ServerInfo { name: "salcheck".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        Ok(InitializeResult { capabilities: capabilities::offered(), server_info: Some(info) })
    }

    async fn initialized(&self, _: InitializedParams) {
        let (client, abilities) = (self.client.clone(), self.shared.lock().abilities);
        self.shared.outbox.serve(&client, abilities);
        tokio::spawn(closed::follow(self.shared.clone()));
        if abilities.watches_files {
            tokio::spawn(async move { client.register_capability(vec![capabilities::file_watchers()]).await });
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.shared.change(|state| {
            state.documents = Default::default();
            state.analyses.clear();
            state.folders.clear();
        });
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        // Not every client watches files, and none watches them all.
        self.shared.reload(|state| {
            let path = path_of(&params.text_document.uri);
            state.errors_of_closed.retain(|uri, _| path_of(uri) != path);
            state.analyses.remove(&params.text_document.uri);
            let folder = state.folders.first().cloned().unwrap_or_default();
            state.documents.open(&mut state.db, params.text_document, &folder);
        });
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        self.shared.change(|state| state.documents.change(&mut state.db, &uri, version, params.content_changes));
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.shared.reload(|_| {});
        if self.shared.lock().settings.verify_on.unwrap_or_default() == VerifyOn::Save {
            self.catch_up().await;
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        self.shared.reload(|state| {
            state.documents.close(&mut state.db, &uri);
            state.analyses.remove(&uri);
            self.shared.outbox.post(Message::Diagnostics(PublishDiagnosticsParams::new(uri, Vec::new(), None)));
        });
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        // An event may name a folder, or reach a file through a link.
        self.shared.reload(|_| {});
        if self.shared.lock().settings.verify_on.unwrap_or_default() == VerifyOn::Save {
            self.catch_up().await;
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let (folders, event) = (&mut self.shared.lock().folders, params.event);
        folders.retain(|folder| !event.removed.iter().any(|removed| path_of(&removed.uri).as_ref() == Some(folder)));
        folders.extend(event.added.iter().filter_map(|added| path_of(&added.uri)));
        self.shared.files_changed.notify_one();
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.configure(&params.settings).await;
        if self.shared.lock().settings.verify_on.unwrap_or_default() == VerifyOn::Change {
            self.catch_up().await;
        }
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.command(params).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let uri = params.text_document_position_params.text_document.uri.clone();
        let query = |view: &View, it: &Document, offset| Some((it.version, hover::hover(view, it, offset)?));
        let Some((version, mut hover)) = self.at(params.text_document_position_params, query).await? else {
            return Ok(None);
        };
        if let Some(name) = hover.assertion {
            let explained = self.shared.with_analysis(&uri, |analysis| {
                let claim = analysis.proofs.claims().find(|(_, claim)| claim.declared.name_range == name);
                if let Some((_, claim)) = claim.filter(|_| analysis.document.version == version) {
                    explanation::explain(claim, &mut hover.markdown);
                }
            });
            explained.await?;
        }
        Ok(Some(hover.render(self.abilities().plain_hovers)))
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let snippets = self.shared.lock().abilities.snippets;
        let query = move |view: &View, it: &Document, offset| completion::completions(view, it, offset, snippets);
        Ok(Some(self.at(params.text_document_position, query).await?.into()))
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        let offsets = self.abilities().label_offsets;
        let query = move |view: &View, it: &Document, offset| completion::signature_help(view, it, offset, offsets);
        self.at(params.text_document_position_params, query).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, navigation::definition).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_declarations = params.context.include_declaration;
        let query = move |view: &View, it: &Document, at| navigation::references(view, it, at, with_declarations);
        self.at(params.text_document_position, query).await.map(Some)
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(params.text_document_position_params, navigation::highlights).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        let is_nested = self.abilities().nested_symbols;
        self.shared.read(&params.text_document.uri, move |view, it| Some(structure::outline(view, it, is_nested))).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        self.shared.read_workspace(move |view| Some(structure::workspace_symbols(view, &params.query))).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.shared.read(&params.text_document.uri, structure::folds).await.map(Some)
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        let query = move |view: &View, document: &Document| {
            Some(params.positions.iter().map(|&position| structure::selection(view, document, position)).collect())
        };
        self.shared.read(&params.text_document.uri, query).await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        Ok(Some(self.shared.read(&params.text_document.uri, tokens::semantic_tokens).await?.into()))
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.at(params, renaming::prepare).await?.map(Some).map_err(refusal)
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        // Nothing watches ignored files, or those outside the workspace.
        self.shared.refresh();
        let (moves_files, name) = (self.abilities().moves_files, params.new_name);
        let query = move |view: &View, it: &Document, offset| renaming::rename(view, it, offset, &name, moves_files);
        let (edit, moved) = self.at(params.text_document_position, query).await?.map_err(refusal)?;
        let mut state = self.shared.lock();
        state.planned_move = moved.map(|it| (it, state.revision));
        Ok(Some(edit))
    }

    async fn will_rename_files(&self, mut params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        {
            let mut state = self.shared.lock();
            // If nothing has changed since, the user did not accept those edits.
            if let Some((planned, _)) = state.planned_move.take().filter(|it| it.1 != state.revision) {
                let is = |uri: &str, other| Url::parse(uri).is_ok_and(|it| path_of(&it) == path_of(other));
                params.files.retain(|it| !(is(&it.old_uri, &planned.old_uri) && is(&it.new_uri, &planned.new_uri)));
            }
        }
        self.shared.refresh();
        let (edit, refusals) =
            self.shared.read_workspace(move |view| renaming::follow_files(view, &params.files)).await?;
        for refusal in refusals {
            self.client.show_message(MessageType::WARNING, refusal).await;
        }
        Ok(Some(edit).filter(|it| it.changes.as_ref().is_some_and(|changes| !changes.is_empty())))
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (uri, range) = (params.text_document.uri.clone(), params.range);
        let (only, moves_files) = (params.context.only.clone(), self.abilities().moves_files);
        let query = move |view: &View, it: &Document| {
            let mut fixes = editing::quick_fixes(view, it, &params);
            fixes.extend(moves_files.then(|| renaming::hybrid_fix(view, it, &params)).flatten());
            fixes
        };
        let mut actions = self.shared.read(&uri, query).await?;
        let about_proofs = self.shared.with_analysis(&uri, |analysis| {
            actions.extend(instance::action(analysis, range));
            actions.extend(crate::proofs::lemmas::actions(analysis, range));
        });
        about_proofs.await?;
        actions
            .extend(self.shared.read(&uri, move |view, it| crate::features::asking::actions(view, it, range)).await?);
        actions.retain(|it| editing::is_wanted(it, only.as_deref()));
        Ok(Some(actions.into_iter().map(CodeActionOrCommand::from).collect()))
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.shared.read(&params.text_document.uri, |_, document| editing::format(document)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let (uri, is_rich) = (params.text_document.uri, self.shared.lock().abilities.is_rich);
        let modules = self.shared.read(&uri, |view, document| sal_verify::modules(&view.db, document.file)).await?;
        self.shared.with_analysis(&uri, |it| Some(annotations::lenses(it, &modules, is_rich))).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.shared.with_analysis(&params.text_document.uri, |it| Some(annotations::hints(it, params.range))).await
    }
}
