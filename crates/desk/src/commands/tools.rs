use std::collections::BTreeMap;

use agents::mcp::{McpContent, McpPromptMessage, ToolFormInput};
use studio::mcp::{ClientConfig, ImportReview, McpClient, Offering, ServerCatalog, ServerView, open_in_browser};
use studio::project::FileSource;
use studio::runtime::{FilledForm, HandCall, HandCallResult};

commands! { |_, studio|
    mcp_servers() -> Vec<ServerView> => studio.mcp_servers().await;
    review_mcp_servers(text: String) -> ImportReview => studio.review_servers(&text).await;
    add_mcp_servers(text: String, add: Vec<String>, replace: Vec<String>) -> () =>
        studio.add_servers(&text, &add, &replace).await;
    remove_mcp_server(server: String) -> () => studio.remove_server(&server).await;
    set_mcp_secret(name: String, value: String) -> () => studio.set_server_secret(&name, value.into()).await;
    mcp_sign_in(server: String) -> () => studio.sign_in_to_server(&server, open_in_browser).await.map(drop);
    mcp_sign_out(server: String) -> () => studio.sign_out_of_server(&server).await;

    connect_mcp_server(server: String) -> () => studio.connect_server(&server).await.map(drop);
    restart_mcp_server(server: String) -> () => studio.restart_server(&server).await.map(drop);
    stop_mcp_server(server: String) -> () => studio.stop_server(&server).await;
    mcp_catalog(server: String) -> Option<ServerCatalog> => Ok(studio.server_catalog(&server));
    mcp_log(server: String) -> Vec<String> => Ok(studio.server_log(&server));
    read_mcp_resource(server: String, uri: String) -> Vec<McpContent> => studio.read_resource(&server, &uri).await;
    get_mcp_prompt(server: String, name: String, values: BTreeMap<String, String>) -> Vec<McpPromptMessage> =>
        studio.get_prompt(&server, &name, values).await;
    fill_tool_form(tool: String, input: ToolFormInput) -> FilledForm => studio.fill_tool_form(&tool, &input);
    call_tool(call: HandCall) -> HandCallResult => studio.call_by_hand(call).await;
    mcp_client_config(offering: Offering, client: McpClient) -> ClientConfig =>
        studio.client_config(offering, client, &crate::program_beside_this("studioctl")?).await;

    skill_source(name: String) -> FileSource => studio.skill_source(&name);
    save_skill(name: String, text: String, revision: Option<String>) -> FileSource =>
        studio.save_skill(&name, &text, revision.as_deref());
    delete_skill(name: String) -> () => studio.delete_skill(&name);
}
