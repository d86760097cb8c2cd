//! A plan as data, in metres. `docs/flat.md` describes each key.

use std::io::{self, Write};

use serde_json::json;

use crate::finish::plan::{Evidence, OpeningKind, Place, Plan};

/// To a tenth of a millimetre.
fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

fn place(at: &Place) -> [f64; 2] {
    at.map(rounded).into()
}

pub fn encode(plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let mut rooms = Vec::new();
    let mut walls = Vec::new();
    for (number, room) in plan.rooms.iter().enumerate() {
        rooms.push(json!({
            "name": room.name,
            "storey": room.storey + 1,
            "outline": room.outline().iter().map(place).collect::<Vec<_>>(),
            "area_m2": rounded(room.area_m2()),
            "area_sigma_m2": rounded(room.area_sigma_m2()),
            "height_m": room.height_m.map(rounded),
        }));
        for (index, wall) in room.walls.iter().enumerate() {
            let evidence = match wall.evidence {
                Evidence::Seen => "seen",
                Evidence::Inferred => "inferred",
                Evidence::Drawn => "drawn",
            };
            walls.push(json!({
                "room": number,
                "from": place(&wall.from),
                "to": place(&wall.to),
                "length_m": rounded(wall.length_m()),
                "length_sigma_m": rounded(room.length_sigma_m(index)),
                "evidence": evidence,
            }));
        }
    }
    let mut openings = Vec::new();
    for opening in &plan.openings {
        openings.push(json!({
            "kind": if opening.kind == OpeningKind::Door { "door" } else { "window" },
            "storey": opening.storey + 1,
            "from": place(&opening.from),
            "to": place(&opening.to),
            "width_m": rounded(opening.width_m()),
            "sill_m": opening.sill_m.map(rounded),
            "top_m": opening.top_m.map(rounded),
        }));
    }
    let level = plan.level_from_scan.to_homogeneous().cast::<f64>() * plan.tape_factor.unwrap_or(1.0);
    let plan_from_scan = [(0, 1.0), (2, 1.0), (1, -1.0)]
        .map(|(row, sign)| [0, 1, 2, 3].map(|column| sign * level[(row, column)]));
    let whole = json!({
        "generator": "Depthloom",
        "rooms": rooms,
        "walls": walls,
        "openings": openings,
        "floors_m": plan.floors_m.iter().copied().map(rounded).collect::<Vec<_>>(),
        "plan_from_scan": plan_from_scan,
        "tape_factor": plan.tape_factor,
    });
    serde_json::to_writer_pretty(&mut *out, &whole)?;
    writeln!(out)
}
