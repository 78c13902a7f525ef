"""A source in each language. `# =>` or `// =>` ends a line that defines something.

After it come the trail and the name, with dots. `~` marks a name that starts no passage.
"""

import re

SAMPLES = {
    "python": '''\
"""A module."""
import os

LIMIT, (LOW, HIGH) = 1, (2, 3)  # => ~LIMIT ~LOW ~HIGH
try:
    FAST: bool = True  # => ~FAST
except ImportError:
    def slow():  # => slow
        pass

# About the queue.
@final
@register(
    "queue",
)
class Queue(Base):  # => Queue
    size = 0

    async def put(self, item):  # => Queue.put
        local = 1
        def check(größe):  # => Queue.put.check
            return """
def quoted():
"""
        key = lambda: 1  # => ~key
        return check

    class Full(Exception): ...  # => Queue.Full
''',
    "javascript": """\
const fs = require('fs');
const join = path.join;
export const LIMIT = 5; // => ~LIMIT

/** About the queue. */
export default class Queue extends Base { // => Queue
  static #make() { // => Queue.#make
  }
  onClick = () => { // => Queue.onClick
  };
  get size() { return 1; } // => Queue.size
}
const Row = React.memo(forwardRef((props) => { // => Row
  const local = items.map((item) => item);
  const press = useCallback(() => { // => Row.press
  }, []);
  return <b onClick={() => 1}>{local}</b>;
}));
View.prototype.render = function render() { // => View.render
};
exports.parse = async (text) => { // => parse
};
exports.Row = Row;
const api = { // => api
  list() { // => api.list
  },
  'get-one': function () { // => api.get-one
  },
};
(function () {
  function* hidden() { // => hidden
  }
})();
""",
    "typescript": """\
import { type Other } from './other';

export interface Store<T> { // => Store
  load(key: string): T; // => ~load
}
export type Key = string | number; // => Key
export const enum Colour { Red } // => Colour
declare function ambient(): void; // => ~ambient

export function pick(a: string): string;
export function pick(a: number): number;
export function pick(a: any) { // => pick
  return <string>a;
}

namespace Shapes {
  export const SIDES = 4; // => ~SIDES
  @Component({})
  export abstract class Shape { // => Shapes.Shape
    abstract area(): number; // => ~area
    // About the queue.
    @Input()
    private draw = (): void => { // => Shapes.Shape.draw
    };
  }
}
""",
    "tsx": """\
// About the queue.
export const List = <T,>({ items }: Props<T>) => { // => List
  function Item() { // => List.Item
    return <li>it's here</li>;
  }
  return <ul>{items.map(Item)}</ul>;
};
""",
    "go": """\
package queue

const Low, High = 1, 2 // => ~Low ~High

type (
	// About the queue.
	Queue[T any] struct { // => Queue
		items []T
	}
	Sizer interface { // => Sizer
		Size() int // => ~Size
	}
	Alias = int // => Alias
)

func (q *Queue[T]) Put(item T) { // => Queue.Put
	var local = 1
	walk := func() { // => Queue.Put.walk
	}
}

var hook = func() { // => hook
}
""",
    "rust": """\
use std::fmt;
mod elsewhere;
pub const LIMIT: usize = 1; // => ~LIMIT
extern "C" {
    fn foreign();
}

/// About the queue.
#[derive(Debug)]
pub struct Queue<T>(Vec<T>); // => Queue

impl<'a, T> fmt::Display for &'a crate::Queue<T> {
    fn fmt(&self) { // => Queue.fmt
    }
}
trait Sized { // => Sized
    fn size(&self) -> usize; // => ~size
}
mod tests { // => tests
    enum State { Idle } // => tests.State ~Idle
}
macro_rules! twice { // => twice
    () => {};
}
cfg_net! {
    pub fn connect() { // => connect
    }
}
""",
    "java": """\
package a.b;

/** About the queue. */
@Deprecated
public class Queue<T> { // => Queue
    static final int LIMIT = 1; // => ~LIMIT
    private int count;

    Queue() { // => Queue.Queue
    }

    @Override
    public <U> void put(U item) { // => Queue.put
        new Runnable() {
            public void run() { // => Queue.put.run
            }
        };
    }

    interface Sizer { // => Queue.Sizer
        int size(); // => ~size
    }
    record Pair(int a) {} // => Queue.Pair
}
""",
    "c": """\
#ifdef __cplusplus
extern "C" {
#endif
#define LIMIT 1 // => ~LIMIT
#define TWICE(x) (2 * (x)) // => ~TWICE
struct queue;
typedef struct queue queue;
extern int elsewhere;
int prototype(void);
static int (*hook)(void), count = 1; // => ~hook ~count
typedef int (*callback)(int); // => ~callback

/* About the queue. */
typedef struct node { // => ~node
    int new;
} node_t; // => node_t

#if 0
int unused(void) { it's prose
#elif defined(WIDE)
MY_API char **
split(long n) { // => split
#else
char **split(int n) {
#endif
    each_item(list) {
    }
}
#ifdef WINDOWS
void nap(void) {} // => nap
#else
void nap(void) {} // => nap
#endif
""",
    "cpp": """\
class Later;
namespace store MY_VISIBILITY(default) {
BEGIN_VERSION

// About the queue.
template <typename T>
class MY_EXPORT Queue : public Base { // => store.Queue
  Q_OBJECT
 public:
  using Item = T; // => ~Item
  void put(T item);
  virtual int size() const = 0; // => ~size
  ~Queue() MY_NOEXCEPT {} // => store.Queue.~Queue
  bool operator==(const Queue&) const { return true; } // => store.Queue.operator==
};

template <typename T>
const T& Queue<T>::Inner::front() { // => store.Queue.Inner.front
  return R"(
#if 0
)";
}
}  // namespace store

TEST(Queue, IsEmpty) {
}
""",
}


def labels_in(source):
    """Each line's number, with each label on it."""
    for number, line in enumerate(source.split("\n"), 1):
        if found := re.search(r"(?:#|//) => (.*)", line):
            yield from ((number, label) for label in found[1].split())
