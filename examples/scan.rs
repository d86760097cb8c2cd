//! Scans a recording and writes its mesh: `cargo run --release --example scan -- path/to/recording`.

use depthloom::{Config, Grade, Scanner, Source};

fn main() -> depthloom::Result<()> {
    let config = Config::default();
    let source = Source::open(std::env::args_os().nth(1).unwrap_or("demo".into()), &config)?;
    let mut scanner = Scanner::new(&config)?;
    for frame in source.frames()? {
        match frame {
            Ok(frame) if scanner.process(&frame)? == Grade::Lost => {
                eprintln!("lost at {:.2} s", frame.stamp_s())
            }
            Ok(_) => {}
            Err(error) => eprintln!("skipped a frame: {error}"),
        }
    }
    scanner.finish()?;
    let mesh = scanner.mesh()?;
    println!("{} poses, {} triangles", scanner.trajectory().len(), mesh.triangles().len());
    mesh.write_ply("mesh.ply")
}
