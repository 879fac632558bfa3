# What outlives a GameServer. Deleting this claim deletes the world.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: world
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 50Gi # the journal alone may keep 16 GiB
---
# The API and the metrics, for the Kubernetes cluster only.
apiVersion: v1
kind: Service
metadata:
  name: world
spec:
  type: ClusterIP
  selector:
    worldd: world
  ports:
    - {name: http, port: 7700}
