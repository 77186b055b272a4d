use serde_json::{Value, json};

use super::{APPS, SECOND, SvixError, TYPES, add_type, at, listen, message, start};
use crate::harness::{Api, column, text};

/// Each page from `iterator` on, in the direction of `next`.
async fn walk(api: &Api, path: &str, mut iterator: String, next: &str) -> Vec<Value> {
    let mut pages: Vec<Value> = Vec::new();
    while pages.last().is_none_or(|page| page["done"] == false) {
        pages.push(api.get(&format!("{path}&iterator={iterator}")).await.expect(200));
        iterator = pages[pages.len() - 1][next].as_str().unwrap_or_default().into();
    }
    pages
}

fn rows<'a>(pages: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    pages.flat_map(|page| page["data"].as_array().unwrap().clone()).collect()
}

#[tokio::test]
async fn every_list_is_walked_forwards_and_back_in_either_order() {
    let app = start().await;
    let mut receivers = Vec::new();
    for number in 0..5 {
        app.operator.post(APPS, json!({ "name": "A" })).await.expect(201);
        add_type(&app, &format!("type.{}", 4 - number), json!({})).await;
        receivers.push(listen(&app, json!({ "uid": format!("e{number}") })).await.0);
        receivers[number].answer([500]);
    }
    for number in 0..5 {
        message(&app, json!({ "eventId": format!("m{number}") })).await;
    }
    app.deliver_due().await;
    app.deliver_after(SECOND * 5).await;
    app.deliver_after(SECOND * 300).await;

    for (list, key, count, is_ascending) in [
        (APPS.into(), "id", 6, true),
        (TYPES.into(), "name", 5, true),
        (at("/endpoint"), "id", 5, false),
        (at("/msg"), "id", 5, false),
        (at("/endpoint/e0/msg"), "id", 5, false),
        (at("/msg/m0/endpoint"), "id", 5, false),
        (at("/attempt/endpoint/e0"), "id", 15, false),
        (at("/attempt/msg/m0"), "timestamp", 15, false),
    ] {
        let mut whole = app.operator.list(&list).await;
        let keys = Vec::from_iter(column(&whole, key).iter().map(text));
        assert!(
            whole.len() == count && keys.is_sorted_by(|a, b| if is_ascending { a <= b } else { a >= b }),
            "{list}: {keys:?}"
        );
        let id = |row: &Value| text(row.get("id").unwrap_or(&row["name"]));
        for order in ["", if is_ascending { "descending" } else { "ascending" }] {
            let path = format!("{list}?limit=2&order={order}");
            let forwards = walk(&app.operator, &path, String::new(), "iterator").await;
            assert_eq!((rows(forwards.iter()), forwards.len()), (whole.clone(), count.div_ceil(2)), "{path}");
            let backwards = walk(&app.operator, &path, format!("-{}", id(&whole[count - 1])), "prevIterator").await;
            assert_eq!(rows(backwards.iter().rev()), whole[..count - 1], "{path}");
            for page in forwards.iter().chain(&backwards) {
                let data = page["data"].as_array().unwrap();
                assert_eq!(
                    [text(&page["prevIterator"]), text(&page["iterator"])],
                    [format!("-{}", id(&data[0])), id(&data[data.len() - 1])]
                );
            }
            whole.reverse();
        }
        app.operator.get(&format!("{list}?limit=250")).await.expect(200);
        for (query, place) in
            [("limit=251", "limit"), ("limit=0", "limit"), ("order=up", "order"), ("iterator=a%20b", "iterator")]
        {
            app.operator.get(&format!("{list}?{query}")).await.wrong(&format!("query.{place}"));
        }
    }
}

#[tokio::test]
async fn a_page_has_fifty_rows_and_a_walk_goes_on_from_a_row_that_was_deleted() {
    let app = start().await;
    let empty = json!({ "data": [], "iterator": null, "prevIterator": null, "done": true });
    assert_eq!(app.operator.get(&at("/msg")).await.expect(200), empty);
    app.operator.publish_many("a", 51).await;
    assert_eq!(app.operator.list(&at("/msg")).await.len(), 50);
    let first = text(&app.operator.post(APPS, json!({ "name": "First" })).await.expect(201)["id"]);
    app.operator.post(APPS, json!({ "name": "Second" })).await.expect(201);
    app.operator.delete(&format!("{APPS}/{first}")).await.expect(204);
    assert_eq!(app.operator.list(&format!("{APPS}?iterator={first}")).await[0]["name"], "Second");
}

#[tokio::test]
async fn a_page_of_large_payloads_is_cut_short_and_goes_on() {
    let app = start().await;
    for number in 0..18 {
        message(&app, json!({ "eventId": format!("m{number}"), "payload": { "a": "x".repeat(1_000_000) } })).await;
    }
    let pages = walk(&app.operator, &at("/msg?order=ascending"), String::new(), "iterator").await;
    assert_eq!(Vec::from_iter(pages.iter().map(|page| page["data"].as_array().unwrap().len())), [16, 2]);
    assert_eq!(
        column(&rows(pages.iter()), "eventId"),
        Vec::from_iter((0..18).map(|number| json!(format!("m{number}"))))
    );
}
