/// Items sorted into numbered buckets, in two flat lists.
#[derive(Debug)]
pub(crate) struct Buckets {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Buckets {
    /// Puts item `i` into the `i`th of `buckets`, each of which is below `count`.
    pub(crate) fn new(count: usize, buckets: impl Iterator<Item = u32> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        buckets.clone().for_each(|bucket| starts[bucket as usize + 2] += 1);
        (2..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let mut items = vec![0; starts[count + 1] as usize];
        for (item, bucket) in (0..).zip(buckets) {
            let next = &mut starts[bucket as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        starts.pop();
        Buckets { starts, items }
    }

    /// Where each bucket starts, and the items in order of their buckets.
    pub(crate) fn into_parts(self) -> (Vec<u32>, Vec<u32>) {
        (self.starts, self.items)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|span| &self.items[span[0] as usize..span[1] as usize])
    }
}
