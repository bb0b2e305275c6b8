;; A probe that answers with one AMD GPU, gfx90a. `plugins.rs` fills in the marked places.
(module
  ;; IMPORTS
  (memory (export "memory") 32)
  (global $heap (mut i32) (i32.const 0x100000))
  (data (i32.const 16) "amd")
  (data (i32.const 24) "1.0.0")
  (data (i32.const 32) "gfx90a; rm x")
  (data (i32.const 64) "\1b[31mRed\1b]0;title\07\00\e2\80\ae Card")
  ;; 128: the result, with its list of GPUs at 132. 256: `about`. 1024: the GPU.

  (func $string (param $at i32) (param $start i32) (param $length i32)
    (i32.store (local.get $at) (local.get $start))
    (i32.store offset=4 (local.get $at) (local.get $length)))

  (func $some_string (param $at i32) (param $start i32) (param $length i32)
    (i32.store8 (local.get $at) (i32.const 1))
    (call $string (i32.add (local.get $at) (i32.const 4)) (local.get $start) (local.get $length)))

  ;; A GPU's record is 200 bytes long, with `arch` at 8 and `name` at 28.
  (func $gpus (param $count i32)
    (local $gpu i32)
    (call $string (i32.const 132) (i32.const 1024) (local.get $count))
    (loop $next
      (local.set $count (i32.sub (local.get $count) (i32.const 1)))
      (local.set $gpu (i32.add (i32.const 1024) (i32.mul (local.get $count) (i32.const 200))))
      (call $string (local.get $gpu) (i32.const 16) (i32.const 3))
      (call $some_string (i32.add (local.get $gpu) (i32.const 8)) (i32.const 32) (i32.const 6))
      (br_if $next (local.get $count))))

  ;; The evidence has its stdout at 24.
  (func $stdout_has (param $evidence i32) (param $byte i32) (result i32)
    (local $left i32)
    (local.set $left (i32.load offset=28 (local.get $evidence)))
    (loop $next
      (if (i32.eqz (local.get $left)) (then (return (i32.const 0))))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br_if $next (i32.ne (local.get $byte)
        (i32.load8_u (i32.add (i32.load offset=24 (local.get $evidence)) (local.get $left))))))
    (i32.const 1))

  (func (export "cabi_realloc") (param i32 i32 i32) (param $size i32) (result i32)
    (global.get $heap)
    (global.set $heap (i32.and (i32.add (i32.add (global.get $heap) (local.get $size)) (i32.const 7)) (i32.const -8))))

  (func (export "whichgpu:probe/parser@1.0.0#describe") (result i32)
    (call $string (i32.const 256) (i32.const 16) (i32.const 3))
    (call $string (i32.const 264) (i32.const 24) (i32.const 5))
    (i32.const 256))

  (func (export "whichgpu:probe/parser@1.0.0#parse") (param $evidence i32) (result i32)
    (local $at i32)
    (call $gpus (i32.const 1))
    ;; BODY
    (i32.const 128))
  ;; ITEMS
)
